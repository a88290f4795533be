"""Hand recordings of people and robots, read into the convention that they share."""
