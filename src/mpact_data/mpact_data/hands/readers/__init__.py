"""One module a format. Each has a `HandDataset` whose `recognises` tells the format by content."""
