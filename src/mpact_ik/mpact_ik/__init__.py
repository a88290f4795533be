"""Collision-free arm paths from Pinocchio inverse kinematics, and the hand-pose action."""
