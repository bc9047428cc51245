"""Statistics and model choice on plain arrays and DataFrames."""
