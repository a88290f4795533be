"""Building the skill library, and measuring what its skills and controls do."""
