"""A workbench for studying small back-propagation networks."""

__version__ = "0.1.0"
