"""The beam search. It gets responses and word times, and never a transcript."""
