"""Models in forms that work without the workbench."""
