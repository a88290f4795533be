"""Training and scoring the language planner."""
