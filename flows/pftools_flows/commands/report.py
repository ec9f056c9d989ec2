"""Rebuilding the report."""

from pftools_flows.commands import app, console


@app.command
def report(output: str, /) -> None:
    """Rebuild the report, the figures, the maps and the tables from stored results.

    Parameters
    ----------
    output
        The study's output folder or URL.
    """
    from pftools.inputs.locations import as_path, is_there
    from pftools.report.publish import write_outputs
    from pftools.store.output import RESULTS_NAME, UNFINISHED, publish
    from pftools.store.results import open_results

    folder = as_path(output)
    folder = folder.parent if folder.name == RESULTS_NAME else folder
    if not is_there(folder / RESULTS_NAME) and is_there(folder / UNFINISHED / RESULTS_NAME):
        folder /= UNFINISHED
    if not is_there(folder / RESULTS_NAME):
        open_results(folder)  # which says what is wrong, before anything is made there
    # Opened in turn, so that a run that publishes meanwhile does not get the last run's maps.
    publish(folder, lambda staging: write_outputs(open_results(folder), staging))
    console.print(f"Report: {folder / 'report.html'}")
