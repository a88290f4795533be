"""The Python API: one Robot, in simulation or on a running stack."""
