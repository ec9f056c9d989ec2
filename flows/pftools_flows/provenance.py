"""What a run's results came from, as attributes of their root."""

import platform
import re
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

from pftools.language.hub import model_config, model_identity
from pftools.store.provenance import input_checksums
from pftools_flows.run import Run

_PACKAGES = ("numpy", "scipy", "torch", "transformers", "xarray", "zarr", "dask", "prefect")
_MODEL_OPTION = re.compile(r"[._](base|model|embedder|student|teacher)$")


def provenance_of(run: Run) -> dict[str, Any]:
    """The seeds are among the study's settings, which the root holds too."""
    named = dict.fromkeys(text for field, text in run.study.texts() if _MODEL_OPTION.search(field))
    at_hand = [name for name in named if model_config(name, download=False)]
    record = {
        "written": f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC",
        "platform": f"{platform.system()} {platform.machine()}",
        "inputs": input_checksums(run.cache, run.study.files_read),
        "models": {name: model_identity(name) for name in at_hand},
        "timings": [{"title": title, "seconds": took} for title, took in run.timings.items()],
    }
    versions = {"Python": platform.python_version()} | {name: version(name) for name in _PACKAGES}
    return {"versions": versions, "provenance": record}
