"""Prefect flows, the study file and the command line of pftools."""
