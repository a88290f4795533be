"""The simulator's web page, on viser."""
