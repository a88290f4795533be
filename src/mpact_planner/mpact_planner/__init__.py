"""CLIP context, the primitive predictor, the embodiment decoder and the task loop."""
