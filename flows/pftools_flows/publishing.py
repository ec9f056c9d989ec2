"""The last step of every kind of study: its results, its report and what else users keep."""

from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any

import xarray as xr

from pftools import __version__
from pftools.store.output import is_published, publish
from pftools.store.results import open_results, write_results
from pftools.store.stages import digest
from pftools_flows.run import Run

_PACKAGES = ("numpy", "scipy", "torch", "transformers", "xarray", "zarr", "dask", "prefect")
_TITLE = "Write the results"

# Takes the staging folder and the results' key, saves any models there, and returns the nodes.
Collect = Callable[[Path, str], dict[str, xr.Dataset]]


def publish_study(run: Run, attrs: dict[str, Any], inputs: Any, collect: Collect) -> None:
    """`attrs` go to the results' root; `inputs` is all else that the results depend on."""
    settings = run.study.model_dump(mode="json")
    shared = {name: settings[name] for name in ("kind", "name", "synthetic")}
    attrs = shared | {"study": settings} | attrs
    key = digest([__version__, attrs, inputs])

    def write(folder: Path) -> None:
        from pftools.report.publish import write_outputs

        versions = {package: version(package) for package in _PACKAGES}
        write_results(folder, collect(folder, key), attrs | {"versions": versions}, key)
        write_outputs(open_results(folder), folder)

    if is_published(run.study.output, key):
        run.report_cached(_TITLE)
    else:
        with run.reporting(_TITLE):
            publish(run.study.output, write, key)
