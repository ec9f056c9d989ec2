"""The findings, exports and report of a perspective study."""
