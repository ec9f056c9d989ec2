"""The nodes of a decoding study's results and of its saved decoders."""

from pftools_schema.declaration import Variable

DECODING_DIMENSIONS: dict[str, str] = {}

DECODING_NODES: dict[str, dict[str, Variable]] = {}
