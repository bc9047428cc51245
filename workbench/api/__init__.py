"""The Python interface, on the same code path as the commands."""
