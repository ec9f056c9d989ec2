"""Running a study now."""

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
def run(study: str, /) -> None:
    """Run a study, or resume it. Stages whose inputs are unchanged are not computed again.

    Parameters
    ----------
    study
        The study file.
    """

    def prepare() -> Callable[[], str]:
        from pftools_flows.plans import keep_plan
        from pftools_flows.study import kind_of

        loaded = keep_plan(study).study
        flow = kind_of(loaded.kind).load("flow")
        return lambda: flow(str(loaded.source))

    _run_when_ready(prepare)


@app.command
def fetch(study: str, /) -> None:
    """Download a study's models, for compute nodes that are offline.

    Parameters
    ----------
    study
        The study file.
    """
    from pftools_flows.fetching import fetch_all
    from pftools_flows.study import load_study

    for name in dict.fromkeys(fetch_all(load_study(study))):
        console.print(f"At hand: {name}")
    console.print("The study needs no further download.")


def run_locally(start: Callable[[], str]) -> None:
    """Run a flow that returns its output folder, with the terminal display."""
    _run_when_ready(lambda: start)


def _run_when_ready(prepare: Callable[[], Callable[[], str]]) -> None:
    """`prepare` checks the input and imports the flow, while Prefect's server starts."""
    from pftools_flows.server import server_for_run
    from pftools_flows.settings import read_settings

    settings = read_settings()
    with server_for_run(settings) as server:
        from pftools.report.overview import read_overview
        from pftools_flows.credentials import load_secrets
        from pftools_flows.display import print_statements, terminal_display

        if settings.secrets:  # the inputs may need them
            server.wait()
            load_secrets(settings.secrets)
        start = prepare()
        server.wait()
        with terminal_display(console):
            output = start()
    print_statements(console, read_overview(output))
    console.print(f"\nReport:  {output}/report.html\nResults: {output}")
