"""Methods that descend to the nearest minimum."""
