"""The tables of the M-PACT paper, for any hand recordings (docs/vocabulary.md)."""
