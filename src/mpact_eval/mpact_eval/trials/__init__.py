"""Trials of the hardware path against the emulator: faults, cycles and a long run."""
