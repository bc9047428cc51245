"""MATLAB .mat files."""
