"""What a page or a figure draws, and where, as plain data."""
