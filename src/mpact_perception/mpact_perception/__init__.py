"""From camera frames to a scene of named things."""
