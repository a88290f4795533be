"""Telemetry, the recorder, reports and replay."""
