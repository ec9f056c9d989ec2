"""The findings, exports and report of an encoding study."""
