"""Sort raw stories into the labels of a corpus, by a yes/no question for each label."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from pftools.errors import InputError
from pftools.inputs.corpora import document_files, strip_mail_header
from pftools.inputs.files import plain_text, read_text

OTHER = "other"
UNANSWERED, SEVERAL, UNSURE = "no answer", "several labels", "unsure"
_MOST_BYTES = 2**24


def read_stories(folder: Path) -> pd.DataFrame:
    """`file` and `text` of each distinct story."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Name one with a text file for each story.")
    rows = [
        (file.relative_to(folder).as_posix(), plain_text(read_text(file, _MOST_BYTES)))
        for file in document_files(folder)
    ]
    stories = pd.DataFrame(rows, columns=["file", "text"], dtype=object)
    stories["text"] = stories["text"].map(strip_mail_header)
    stories = stories[stories["text"] != ""].drop_duplicates("text", ignore_index=True)
    if stories.empty:
        raise InputError(f"{folder} holds no stories. Put a text file for each story in it.")
    return stories


def assign_labels(yes: np.ndarray, labels: Mapping[str, str], certainty: float) -> pd.DataFrame:
    """`label`, or else the reason why the story is `left_out`, from (story, label) answers.

    A story takes a label if that question's answer is yes and every other's is no.
    """
    is_yes, is_no = (yes >= certainty) & (yes > 0.5), (1 - yes >= certainty) & (yes < 0.5)
    left_out = np.select(
        [np.isnan(yes).any(axis=1), is_yes.sum(axis=1) > 1, ~(is_yes | is_no).all(axis=1)],
        [UNANSWERED, SEVERAL, UNSURE],
        "",
    )
    label = np.where(is_yes.any(axis=1), np.array(list(labels))[is_yes.argmax(axis=1)], OTHER)
    return pd.DataFrame({"label": np.where(left_out == "", label, ""), "left_out": left_out})


def sample_to_check(labelled: pd.DataFrame, per_label: int, seed: int) -> pd.DataFrame:
    """As many of each label, so that a rare one is checked too; in random order."""
    return labelled.sample(frac=1, random_state=seed).groupby("label").head(per_label)
