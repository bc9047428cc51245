"""Reads, splits, encodes and scales tables."""
