"""The maps and tables of an encoding study."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from pftools.report.encoding.reading import SubjectResults
from pftools.report.map_files import write_map
from pftools.report.maps import file_labels, subject_labels
from pftools.report.tables import write_tsv

# By dimension: the variables of each map, the statistic first, and the q that thresholds it.
_MAPS = {
    "features": (("r", "r2", "r_normalised", "p", "q", "p_fwer", "cv_r2"), "q"),
    "comparison": (("difference", "difference_q", "difference_p_fwer"), "difference_q"),
    "part": (("variance",), None),
}


def encoding_tables(subjects: Sequence[SubjectResults]) -> dict[str, pd.DataFrame]:
    tables = {}
    for name in ("scores", "comparisons", "variance", "layers"):
        table = pd.concat({one.name: getattr(one, name) for one in subjects}, names=["subject"])
        if not table.empty:
            tables[name] = table.reset_index(level="subject")
    return tables


def write_maps(subjects: Sequence[SubjectResults], folder: Path) -> None:
    """Write every map, and `index.tsv`, which gives each file's subject and true label."""
    people, index = subject_labels([one.name for one in subjects]), []
    for subject, person in zip(subjects, people.values(), strict=True):
        for entity, name, layers, significant in _maps(subject):
            about = {
                "Description": f"{subject.name}: {name}",
                "Threshold": f"q < {subject.alpha:g}",
            }
            stem = f"sub-{person}{entity}"
            files = write_map(subject.space, layers, folder, stem, significant, about)
            index += [(file, subject.name, name, holds) for file, holds in files.items()]
    columns = ["file", "subject", "map", "holds"]
    write_tsv(pd.DataFrame(index, columns=columns), folder / "index.tsv")


def _maps(subject: SubjectResults) -> Iterator[tuple[str, str, dict, np.ndarray | None]]:
    for dimension, (variables, q) in _MAPS.items():
        for name, label in file_labels(subject.names(dimension)).items():
            own = subject.node.sel({dimension: name})
            layers = {variable: own[variable] for variable in variables if variable in own}
            significant = own[q].values < subject.alpha if q else None
            yield f"_{dimension}-{label}", name, layers, significant
    if "ceiling" in subject.node:
        yield "", "noise ceiling", {"ceiling": subject.node["ceiling"]}, None
