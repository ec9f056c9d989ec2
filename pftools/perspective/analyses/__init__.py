"""A study's voxelwise analyses. Each module here with an `ANALYSIS` is run, stored and reported.

The module's name is that of its node in the results.
"""

from importlib import import_module
from pkgutil import iter_modules

from pftools.perspective.analyses.base import Analysis


def _analyses() -> dict[str, Analysis]:
    modules = {
        each.name: import_module(f"{__name__}.{each.name}") for each in iter_modules(__path__)
    }
    found = {name: each.ANALYSIS for name, each in modules.items() if hasattr(each, "ANALYSIS")}
    return dict(sorted(found.items(), key=lambda item: (item[1].compares, item[0])))


ANALYSES = _analyses()
