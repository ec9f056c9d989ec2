"""Repetition times, and the time grid that all scans share."""

PLAUSIBLE_TR = (0.05, 10.0)
