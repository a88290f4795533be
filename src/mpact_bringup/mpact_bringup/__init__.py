"""The node graph, the mpact command and visualization."""
