"""The registry of every stored variable, by the node that holds it."""

from pftools_schema.declaration import Variable
from pftools_schema.decoding import DECODING_NODES
from pftools_schema.encoding import ENCODING_NODES
from pftools_schema.perspective import OTHER_ANALYSIS, PERSPECTIVE_NODES
from pftools_schema.questions import QUESTIONS_NODES
from pftools_schema.space import SPACE

NODES = {"space": SPACE, **PERSPECTIVE_NODES, **ENCODING_NODES, **QUESTIONS_NODES, **DECODING_NODES}


def variables_of(node: str) -> dict[str, Variable]:
    """What a node may hold. `encoding/UTS03` is declared as `encoding/*`."""
    first, *names = node.split("/")
    return NODES.get("/".join([first, *"*" * len(names)]), {} if names else OTHER_ANALYSIS)
