"""Hand demonstrations: how they are stored, and the scripted expert that records them."""
