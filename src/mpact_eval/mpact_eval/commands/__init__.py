"""The `mpact eval` and `mpact bench` commands."""
