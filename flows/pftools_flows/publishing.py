"""The last step of every kind of study: its results, its report and what else users keep."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

import xarray as xr

from pftools import __version__
from pftools.inputs.locations import is_there
from pftools.perspective.analyses import ANALYSES
from pftools.perspective.results import with_clusters
from pftools.store.nodes import read_nodes
from pftools.store.output import RESULTS_NAME, UNFINISHED, is_published, publish, withdraw
from pftools.store.results import open_results, write_results
from pftools.store.stages import Stored, digest
from pftools_flows.provenance import provenance_of
from pftools_flows.run import Run
from pftools_schema.perspective import PERSPECTIVE_NODES

logger = logging.getLogger("pftools")

_TITLE = "Write the results"
_REPORT = "report.html"
_RESULT_NODES = ("space", *PERSPECTIVE_NODES, *ANALYSES, "encoding", "questions", "decoding")
_RESULT_FILES = {f"{node}/zarr.json" for node in _RESULT_NODES}

# Takes the staging folder and the results' key, saves any models there, and returns the nodes.
Collect = Callable[[Path, str], dict[str, xr.Dataset]]


def publish_study(run: Run, attrs: dict[str, Any], inputs: Any, collect: Collect) -> None:
    """`attrs` go to the results' root; `inputs` is all else that the results depend on."""
    attrs = _root(run) | attrs
    key = digest([__version__, attrs, inputs])
    if is_published(run.study.output, key):
        run.report_cached(_TITLE)
    else:
        with run.reporting(_TITLE):
            publish(run.study.output, lambda to: _write(run, to, collect(to, key), attrs, key), key)
    withdraw(run.study.output / UNFINISHED)


def publish_unfinished(run: Run, error: BaseException) -> str | None:
    """Report what a failed run finished, beside the last whole result. Returns where.

    It never raises, so that the run's own error is the one that the user sees.
    """
    try:
        return _publish_unfinished(run, error) if run.finished else None
    except Exception as fault:
        logger.warning("No report of what finished could be written: %s", fault)
        return None


def _publish_unfinished(run: Run, error: BaseException) -> str:
    output = run.study.output
    attrs: dict[str, Any] = _root(run) | {"notes": []}
    stages = [stored for stored in run.finished if _holds_results(stored)]
    for stored in stages:
        attrs |= stored.info.get("attrs", {})
    attrs["failure"] = f"{type(error).__name__}: {error}".rstrip(": ")
    key, page = digest([attrs, run.finished, run.timings]), bytearray()

    def write(folder: Path) -> None:
        # Checks of robustness fill the study's own nodes again, so the earliest counts.
        nodes = read_nodes(*(stored.folder for stored in reversed(stages)))
        if "story" in nodes:
            nodes = with_clusters(nodes, attrs["study"]["statistics"])
        _write(run, folder, nodes, attrs, key)
        page.extend((folder / _REPORT).read_bytes())

    def copy_report(folder: Path) -> None:
        (folder / _REPORT).write_bytes(page)

    publish(output / UNFINISHED, write, key)
    if page and not is_there(output / RESULTS_NAME):
        publish(output, copy_report)
    return str(output / UNFINISHED / _REPORT)


def _holds_results(stored: Stored) -> bool:
    """Whether it holds nodes of the results. Series and models would be slow to fetch."""
    return not stored.bulk and not _RESULT_FILES.isdisjoint(stored.files)


def _root(run: Run) -> dict[str, Any]:
    settings = run.study.model_dump(mode="json")
    return {name: settings[name] for name in ("kind", "name", "synthetic")} | {"study": settings}


def _write(
    run: Run, folder: Path, nodes: dict[str, xr.Dataset], attrs: dict[str, Any], key: str
) -> None:
    from pftools.report.publish import write_outputs

    # Provenance is no part of the key: a re-run's timings differ, and its results do not.
    write_results(folder, nodes, attrs | provenance_of(run), key)
    write_outputs(open_results(folder), folder)
