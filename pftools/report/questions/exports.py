"""The maps and tables of the questions."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from pftools.report.map_files import write_map
from pftools.report.maps import file_labels, subject_labels
from pftools.report.questions.consistency import between_people
from pftools.report.questions.reading import Asked
from pftools.report.tables import write_tsv

_TABLES = {
    "questions": lambda asked: asked.questions,
    "question_examples": lambda asked: asked.examples,
    "question_curve": lambda asked: asked.curve,
    "question_regions": lambda asked: asked.regions,
    "question_consistency": lambda asked: between_people(asked.people),
}


def question_tables(spaces: Sequence[Asked]) -> dict[str, pd.DataFrame]:
    tables = {}
    for name, table_of in _TABLES.items():
        parts = {asked.name: part for asked in spaces if not (part := table_of(asked)).empty}
        if parts:
            tables[name] = pd.concat(parts, names=["features"]).reset_index("features")
    return tables


def write_maps(spaces: Sequence[Asked], folder: Path) -> None:
    """Write each question's weights, and `index.tsv`, which gives each file's question."""
    folder.mkdir(exist_ok=True)
    index = []
    for asked, features in zip(spaces, file_labels([a.name for a in spaces]).values(), strict=True):
        people = subject_labels([one.subject.name for one in asked.people])
        questions = file_labels(asked.kept)
        for one in asked.people:
            subject = one.subject
            for question, weights in one.maps.items():
                stem = (
                    f"sub-{people[subject.name]}_features-{features}_question-{questions[question]}"
                )
                about = {
                    "Description": f"{subject.name}: {question}",
                    "Threshold": f"the model predicts at q < {subject.alpha:g}",
                }
                layers = {"weight": weights}
                files = write_map(subject.space, layers, folder, stem, one.predicted, about)
                index += [(file, subject.name, asked.name, question, files[file]) for file in files]
    columns = ["file", "subject", "features", "question", "holds"]
    write_tsv(pd.DataFrame(index, columns=columns), folder / "index.tsv")
