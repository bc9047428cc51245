"""The sections of a report about a model that forecasts."""
