"""Training the tracker: one task, two simulators and two ways to learn it."""
