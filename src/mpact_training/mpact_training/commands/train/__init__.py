"""Train a model and export its bundle."""
