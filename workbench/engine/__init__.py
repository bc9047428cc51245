"""Trains networks on arrays. Knows nothing of files, configs or tracking."""
