"""The numbers behind the figures of one trained model."""
