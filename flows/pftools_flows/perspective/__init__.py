"""The perspective study as Prefect flows and tasks."""
