"""`mpact report`: what happened in a recording, as a time line, plots and a video."""
