"""The analyses of the perspective study."""
