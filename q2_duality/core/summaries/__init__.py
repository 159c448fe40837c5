"""The statistics that the reports show."""
