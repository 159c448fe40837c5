"""Statistics of a fitted model, for its users and its reports."""
