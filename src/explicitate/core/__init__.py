"""Plain data, with no input or output: senses, relations, documents and errors."""

__version__ = "0.1.0"
