"""Skips what is done, runs the rest on an executor and stores the records."""
