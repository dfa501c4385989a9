"""Documents with their relations, in the formats of other tools."""
