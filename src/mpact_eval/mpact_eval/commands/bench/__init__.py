"""Time the stack, or test its endurance."""
