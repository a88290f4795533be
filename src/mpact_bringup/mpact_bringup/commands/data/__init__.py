"""Record, convert and inspect training data."""
