"""Readers and writers of motion, hands, episodes and camera frames."""
