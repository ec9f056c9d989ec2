"""Prefect flows, the study file and the command line of pftools."""

import os

# Prefect reads these when it is first imported, which every module of this package does later.
os.environ.update(PREFECT_SERVER_ANALYTICS_ENABLED="false", DO_NOT_TRACK="1")
