"""Evaluations, fault trials and benchmarks."""
