"""Plots of results. Each function returns a figure that pyplot does not know of."""
