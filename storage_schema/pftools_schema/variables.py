"""The registry of every stored variable, by the node that holds it."""

from pftools_schema.perspective import PERSPECTIVE_NODES
from pftools_schema.space import SPACE

NODES = {"space": SPACE, **PERSPECTIVE_NODES}
