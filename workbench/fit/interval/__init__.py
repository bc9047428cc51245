"""The prediction interval of a model from `fit`, and how its width varies from row to row."""
