"""The report of a decoding study."""
