"""Cached, checked stages, and the results that users keep."""
