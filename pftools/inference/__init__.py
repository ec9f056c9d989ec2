"""Surrogates, p-values and clusters."""
