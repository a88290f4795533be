"""Commanding the whole body by skills: playing, chaining, mixing, steering and driving."""
