"""From a model to a decision: the best settings, and the next experiments."""
