"""The `mpact train` commands, and those that make training data."""
