"""The tests' results in words and tables."""
