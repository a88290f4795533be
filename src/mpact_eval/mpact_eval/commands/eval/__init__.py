"""Measure the models and the stack."""
