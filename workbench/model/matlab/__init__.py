"""Networks that MATLAB has trained."""
