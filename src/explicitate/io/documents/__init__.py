"""Users' prose in, one module a format."""
