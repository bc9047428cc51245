"""Forecasting as a way of preparing rows: the grid of times, the seasons and the lags."""
