"""G1 motion for training and evaluation: readers, generators and retargeting."""

from mpact_training.motions.corpus import split_by_take, write_corpus
from mpact_training.motions.generate import generate_clips
from mpact_training.motions.loading import load_clips

__all__ = ["generate_clips", "load_clips", "split_by_take", "write_corpus"]
