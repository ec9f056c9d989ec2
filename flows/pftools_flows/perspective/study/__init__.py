"""A perspective study's file: its options, its checks against the inputs, and its plan."""
