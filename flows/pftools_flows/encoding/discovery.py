"""Draft an encoding study from a download of ds003020."""

import json
import os
from pathlib import Path

from pftools.encoding.datasets.lebel import Lebel
from pftools.errors import InputError
from pftools.inputs.locations import is_file, is_url
from pftools_flows.study import study_template

_USUAL_TEST_STORY = "wheretheressmoke"


def template_from(folder: Path, file: Path, kind: str = "encoding") -> str:
    """The template, for the subjects and the stories that were downloaded."""
    dataset = Lebel(root=folder, test_stories=[_USUAL_TEST_STORY])
    here, absent = [], set()
    for subject, stories in sorted(dataset.list_stories().items()):
        missing = {story for story in stories if not is_file(dataset.responses(subject, story))}
        if len(missing) < len(stories):
            here.append(subject)
            absent |= missing - {_USUAL_TEST_STORY}
    if not here:
        raise InputError(f"{folder} holds only links to responses. Fetch some with `datalad get`.")
    root = str(dataset.root)
    if not is_url(root):
        root = Path(os.path.relpath(root, file.absolute().parent)).as_posix()
    text = study_template(kind).replace("root: ds003020", f"root: {json.dumps(root)}")
    text = text.replace("subjects: [UTS03]", f"subjects: {json.dumps(here)}")
    if absent:
        exclusion = f"exclude: {json.dumps(sorted(absent))}   # not downloaded"
        text = text.replace("# exclude: [legacy]                # or on all but these", exclusion)
    return text


def questions_template_from(folder: Path, file: Path) -> str:
    return template_from(folder, file, "questions")
