"""The three methods behind one interface, and the folders that they are stored in."""
