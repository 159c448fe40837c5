"""The visualizers."""
