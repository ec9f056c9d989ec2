"""The feature spaces. Every module here is searched for a `FeatureSpace` with its own `type`."""

from collections.abc import Iterator
from functools import reduce
from importlib import import_module
from operator import or_
from pkgutil import iter_modules
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from pftools.encoding.features.base import FeatureSpace


def _spaces() -> Iterator[type[FeatureSpace]]:
    for found in iter_modules(__path__):
        module = import_module(f"{__name__}.{found.name}")
        for each in vars(module).values():
            is_own = isinstance(each, type) and each.__module__ == module.__name__
            if is_own and issubclass(each, FeatureSpace) and not each.__abstractmethods__:
                yield each


if TYPE_CHECKING:
    AnyFeatureSpace = FeatureSpace
else:
    AnyFeatureSpace = Annotated[reduce(or_, _spaces()), Field(discriminator="type")]
