"""Measurements of speed and of statistical validity. `docs/` holds the current figures."""
