"""Turns Hydra overrides into validated run specs."""
