"""Methods that look beyond the nearest minimum."""
