"""Synthetic studies with planted effects."""
