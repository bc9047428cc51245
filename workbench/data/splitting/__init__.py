"""Which rows train, validate and test, so that held-out rows are like those that come next."""
