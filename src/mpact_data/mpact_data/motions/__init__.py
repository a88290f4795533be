"""G1 motion files: reading, cleaning and retargeting."""

from mpact_data.motions.corpus import split_by_take, write_corpus
from mpact_data.motions.loading import load_clips

__all__ = ["load_clips", "split_by_take", "write_corpus"]
