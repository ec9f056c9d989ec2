"""The nodes of the question-answering models in an encoding study."""

from pftools_schema.declaration import Variable

QUESTIONS_DIMENSIONS: dict[str, str] = {}

QUESTIONS_NODES: dict[str, dict[str, Variable]] = {}
