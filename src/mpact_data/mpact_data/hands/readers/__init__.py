"""One module a format. Each has a `Source` whose `recognises` tells the format by content."""
