"""One module for each format of motion file."""
