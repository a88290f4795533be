"""The G1's joints and description, frames, model bundles, settings and the error family."""
