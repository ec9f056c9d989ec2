"""The command line's entry point."""

import sys
from importlib import import_module
from pkgutil import iter_modules

from cyclopts import CycloptsError

from pftools.errors import InputError, StoreError
from pftools_flows import commands


def main() -> None:
    for module in iter_modules(commands.__path__):
        import_module(f"{commands.__name__}.{module.name}")
    try:
        commands.app(exit_on_error=False)
    except CycloptsError:  # cyclopts has printed it
        sys.exit(2)
    except (InputError, StoreError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
