"""Rebuilding the report."""

from pathlib import Path

from pftools_flows.commands import app, console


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
