"""What the report of a failed run adds, in every kind of study."""
