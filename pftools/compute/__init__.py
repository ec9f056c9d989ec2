"""Devices, and the mapping of kernels over blocks."""
