"""Measuring the skill library: chaining, steering and driving."""
