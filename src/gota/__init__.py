"""Train small feedforward networks to their global optimum, and prove how close you got."""
