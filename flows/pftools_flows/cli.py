"""The command line's entry point."""

import atexit
import gc
import signal
import sys
from importlib import import_module
from pkgutil import iter_modules

from cyclopts import App, CycloptsError

from pftools.errors import InputError
from pftools_flows import commands
from pftools_flows.lifetime import Terminated, unwind_on_sigterm


def load_commands() -> App:
    for module in iter_modules(commands.__path__):
        import_module(f"{commands.__name__}.{module.name}")
    return commands.app


def _skip_last_collection() -> None:
    if "triton" not in sys.modules:  # torch brings it, and it would list its objects as leaks
        gc.freeze()


def main() -> None:
    # Imports make a million objects and no garbage. Searching them took a fifth of a short run.
    gc.set_threshold(50_000)
    atexit.register(_skip_last_collection)
    app = load_commands()
    unwind_on_sigterm()
    app.suppress_keyboard_interrupt = False
    try:
        app(exit_on_error=False)
    except CycloptsError:  # cyclopts has printed it
        sys.exit(2)
    except KeyboardInterrupt as stop:
        print("Stopped. Finished stages are kept; run it again to resume.", file=sys.stderr)
        sys.exit(128 + (signal.SIGTERM if isinstance(stop, Terminated) else signal.SIGINT))
    except Exception as error:
        from pftools_flows.faults import wording

        if (message := wording(error)) is None:
            raise
        print(f"Error: {message}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
