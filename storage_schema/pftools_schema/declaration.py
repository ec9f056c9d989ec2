"""How a stored variable is declared."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Variable:
    dims: tuple[str, ...]
    dtype: str  # a NumPy name, or "str" for text of any length
    description: str


def variable(dims: str, dtype: str, description: str) -> Variable:
    return Variable(tuple(dims.split()), dtype, description)
