"""The search of `fit` for a forecast."""
