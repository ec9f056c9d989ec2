"""The decoding study: its file, its checks and its flow."""
