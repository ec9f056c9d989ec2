"""The encoding study: its file, its plan, and its flow."""
