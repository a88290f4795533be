"""Training M-PACT: segmentation, the vocabulary, the embodiment decoder and the predictor."""
