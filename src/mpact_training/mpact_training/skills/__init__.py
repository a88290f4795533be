"""Spectral Skills: the skill encoder, its training, and its spectral directions."""
