"""Touching, picking and placing what the camera has located."""
