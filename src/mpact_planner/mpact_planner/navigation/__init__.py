"""Going places: walking by a distance or to a pose, named places, and docking at tables."""
