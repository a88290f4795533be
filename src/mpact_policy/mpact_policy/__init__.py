"""The reference stream, the skill encoder, the 50 Hz tracker and leg odometry."""
