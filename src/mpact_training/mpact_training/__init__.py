"""Demonstrations, trainers, evaluation and ONNX export. Nothing here runs on the robot."""
