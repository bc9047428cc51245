"""Figures, pages and the verdict's wording."""
