"""Running a study on this machine."""

from collections.abc import Callable
from pathlib import Path

from pftools.errors import InputError
from pftools_flows.commands import app, console


@app.command
def demo(folder: Path = Path("demo"), /, *, kind: str = "perspective", seed: int = 0) -> None:
    """Make a small synthetic study and run it.

    Parameters
    ----------
    folder
        Where to put study.yaml, its inputs and its results.
    kind
        The kind of study: perspective, encoding, questions or decoding.
    seed
        Seeds the simulated listeners.
    """
    from pftools_flows.study.kinds import kind_of

    if seed < 0:
        raise InputError(f"--seed must be 0 or more; got {seed}.")
    study = kind_of(kind).load("demo_files")(folder.absolute())
    run_locally(lambda: kind_of(kind).load("demo_flow")(str(study), seed))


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
    run_locally(lambda: kind.load("flow")(str(study.absolute())))


def run_locally(start: Callable[[], str]) -> None:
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
