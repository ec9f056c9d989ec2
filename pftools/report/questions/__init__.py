"""The share of question-answering models in an encoding report."""
