"""The commands. Every module here is loaded, and imports what it needs only when it runs."""

from cyclopts import App
from rich.console import Console

from pftools import __version__

app = App(name="pftools", help="Relate language models to fMRI.", version=__version__)
# Users' names and labels are printed as they are.
console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
