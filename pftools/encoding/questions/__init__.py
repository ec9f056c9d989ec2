"""Question-answering models: the answers as stages, selection, and what is published of both."""
