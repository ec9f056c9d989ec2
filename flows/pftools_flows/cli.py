"""The command line. Each command imports what it needs, so that `--help` is quick."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from cyclopts import App, CycloptsError, Parameter
from rich.console import Console

from pftools import __version__
from pftools.errors import InputError, StoreError

app = App(name="pftools", help="Relate language models to fMRI.", version=__version__)
# Users' names and labels are printed as they are.
console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)


@app.command
def demo(folder: Path = Path("demo"), /, *, kind: str = "perspective", seed: int = 0) -> None:
    """Make a small synthetic study and run it.

    Parameters
    ----------
    folder
        Where to put study.yaml, its inputs and its results.
    kind
        The kind of study: perspective or encoding.
    seed
        Seeds the simulated listeners.
    """
    from pftools_flows.study.kinds import kind_of

    if seed < 0:
        raise InputError(f"--seed must be 0 or more; got {seed}.")
    study = kind_of(kind).load("demo_files")(folder.absolute())
    _run_locally(lambda: kind_of(kind).load("demo_flow")(str(study), seed))


@app.command
def init(
    kind: str = "perspective",
    file: Path = Path("study.yaml"),
    /,
    *,
    dataset: Annotated[Path | None, Parameter(name="--from")] = None,
) -> None:
    """Write a commented study file.

    Parameters
    ----------
    kind
        The kind of study: perspective or encoding.
    file
        Where to write it. An existing file is never replaced.
    dataset
        Fill it in from the dataset in this folder.
    """
    from pftools_flows.study.kinds import kind_of, study_template

    if dataset is None:
        template = study_template(kind)
    else:
        template = kind_of(kind).load("template_from")(dataset, file)
    try:
        with file.open("x", encoding="utf-8") as created:
            created.write(template)
    except OSError as error:
        raise InputError(
            f"Cannot create {file}: {error.strerror}. Name another, as in"
            f" `pftools init {kind} other.yaml`."
        ) from None
    console.print(f"Wrote {file}. Fill it in, then run `pftools check {file}`.")


@app.command
def check(study: Path, /) -> None:
    """Validate a study file and its inputs, and say what would run.

    Parameters
    ----------
    study
        The study file.
    """
    from pftools_flows.study import kind_of, load_study

    loaded = load_study(study)
    kind = kind_of(loaded.kind)
    console.print(kind.load("describe")(kind.load("plan")(loaded)))


@app.command
def run(study: Path, /) -> None:
    """Run a study, or resume it. Stages whose inputs are unchanged are not computed again.

    Parameters
    ----------
    study
        The study file.
    """
    from pftools_flows.study import kind_of, load_study

    loaded = load_study(study)
    kind = kind_of(loaded.kind)
    kind.load("plan")(loaded)  # refuse bad input before Prefect's slow start
    _run_locally(lambda: kind.load("flow")(str(study.absolute())))


@app.command
def report(output: Path, /) -> None:
    """Rebuild the report, the maps and the tables from stored results.

    Parameters
    ----------
    output
        The study's output folder.
    """
    from pftools.report.publish import write_outputs
    from pftools.store.output import RESULTS_NAME, publish
    from pftools.store.results import open_results

    output = output.parent if output.name == RESULTS_NAME else output
    results = open_results(output)
    publish(output, lambda folder: write_outputs(results, folder))
    console.print(f"Report: {output / 'report.html'}")


def _run_locally(start: Callable[[], str]) -> None:
    from pftools.report.publish import summarise
    from pftools.store.results import open_results
    from pftools_flows.display import terminal_display
    from pftools_flows.server import private_server
    from pftools_flows.settings import read_settings

    with private_server(read_settings().home), terminal_display(console):
        output = Path(start())
    results = open_results(output)
    findings = summarise(results)
    origin = " (synthetic data)" if results.attrs["synthetic"] else ""
    for title, lines in (
        (f"Findings{origin}", findings.statements),
        ("Cautions", findings.cautions),
    ):
        if lines:
            console.print(f"\n{title}", style="bold")
            console.print("\n".join(f"- {line}" for line in lines))
    console.print(f"\nReport:  {output / 'report.html'}\nResults: {output}")


def main() -> None:
    try:
        app(exit_on_error=False)
    except CycloptsError:  # cyclopts has printed it
        sys.exit(2)
    except (InputError, StoreError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
