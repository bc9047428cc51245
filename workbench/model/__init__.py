"""The trained model: predict, save, export."""
