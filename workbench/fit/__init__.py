"""The search behind `workbench fit`: from a table to a model, with no settings."""
