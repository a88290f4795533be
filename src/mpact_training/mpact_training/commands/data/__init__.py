"""Make training data."""
