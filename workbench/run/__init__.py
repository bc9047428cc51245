"""The one path from a run's spec to its record."""
