"""Draft the `dataset` of a study from a download of ds003020, or from a BIDS dataset."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from pftools.encoding.datasets.lebel import Lebel, derivatives_in
from pftools.errors import InputError
from pftools.inputs.bids.runs import KIND_ENTITIES, find_runs, raw_root
from pftools.inputs.exclusions import Exclusions
from pftools.inputs.locations import absolute, is_file, matching
from pftools_flows.study import study_template
from pftools_flows.study.drafting import USUAL_EXCLUSIONS, Draft, likeliest, scalar

_USUAL_TEST_STORY = "wheretheressmoke"
_USUAL_WORDS = (
    "stimuli/{story}.TextGrid",
    "stimuli/gentle/{story}/align.json",
    "stimuli/gentle/{story}/align.csv",
    "stimuli/{story}.json",
)
_DATASET = re.compile(r"^dataset:.*\n(?:  .*\n)+", re.MULTILINE)


def template_from(folder: Path, file: Path, kind: str = "encoding") -> str:
    """The template, for the subjects and the stories that were downloaded."""
    folder, draft = absolute(folder), Draft(absolute(file).parent)
    lines = (_lebel if derivatives_in(folder) else _bids)(folder, draft)
    section = "dataset:\n" + "".join(f"  {line}\n" for line in lines)
    return _DATASET.sub(lambda _: section, study_template(kind), count=1)


def questions_template_from(folder: Path, file: Path) -> str:
    return template_from(folder, file, "questions")


def _lebel(folder: Path, draft: Draft) -> Iterator[str]:
    dataset = Lebel(root=folder, test_stories=[_USUAL_TEST_STORY])
    here, absent = [], set()
    for subject, stories in sorted(dataset.list_stories().items()):
        missing = {story for story in stories if not is_file(dataset.responses(subject, story))}
        if len(missing) < len(stories):
            here.append(subject)
            absent |= missing - {_USUAL_TEST_STORY}
    if not here:
        raise InputError(f"{folder} holds only links to responses. Fetch some with `datalad get`.")
    yield from ("layout: lebel", f"root: {draft.path(folder)}", f"subjects: {_list(here)}")
    yield f"test_stories: [{_USUAL_TEST_STORY}]"
    if absent:
        yield f"exclude: {_list(absent)}   # not downloaded"


def _bids(folder: Path, draft: Draft) -> Iterator[str]:
    everything, root = find_runs(folder, own_spaces=True), raw_root(folder)
    runs, heard = likeliest(everything, KIND_ENTITIES), defaultdict[str, set[str]](set)
    tasks = {run.entities["task"] for run in runs}
    transcribed = {
        pattern: {task for task in tasks if is_file(root / pattern.format(story=task))}
        for pattern in _USUAL_WORDS
    }
    words = max(transcribed, key=lambda pattern: len(transcribed[pattern]))
    told = transcribed[words] or tasks
    lists = [file for pattern in USUAL_EXCLUSIONS for file in matching(root, pattern)][:1]
    kept, _ = Exclusions(lists).apply([(run.subject, run.path) for run in runs])
    for run in (runs[at] for at in kept if is_file(runs[at].path)):
        heard[run.subject] |= {run.entities["task"]} & told
    listeners = Counter(task for own in heard.values() if len(own) > 1 for task in own)
    if not listeners:
        raise InputError(
            f"Nobody in {folder} heard two transcribed stories, one to train on and one to test. "
            "Fetch more tasks, or list parts of runs in a manifest."
        )
    test = max(sorted(listeners), key=listeners.__getitem__)
    yield "layout: bids"
    yield from draft.bids(folder, runs, everything, KIND_ENTITIES)
    yield f"words: {draft.path(root / words)}" + "   # to be filled in" * (not transcribed[words])
    yield f"subjects: {_list(one for one, own in heard.items() if own > {test})}"
    yield f"test_stories: {_list([test])}"
    if tasks - told:
        yield f"exclude: {_list(tasks - told)}   # without words"
    yield from draft.found("exclude_runs", root, *USUAL_EXCLUSIONS)
    yield from draft.preparation(runs[0], root)


def _list(names: Iterable[str]) -> str:
    return f"[{', '.join(map(scalar, sorted(names)))}]"
