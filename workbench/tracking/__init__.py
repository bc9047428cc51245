"""The MLflow store: records in, DataFrames out."""
