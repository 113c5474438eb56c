"""Columns of a table: what they hold, which are used, and how they become network inputs."""
