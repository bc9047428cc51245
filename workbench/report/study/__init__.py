"""The sections that compare a study's configurations."""
