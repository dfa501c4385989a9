"""Our own outputs and their corrections."""
