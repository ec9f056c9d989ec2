"""The `story` section's segments, from a table, from timed words, or from both."""

import pandas as pd

from pftools.inputs.problems import Problems, listing
from pftools.inputs.segments import fill_text, on_story_clock, read_segments
from pftools.inputs.words import read_words, without_capitals
from pftools.inputs.words.segmenting import cut_at_pauses, cut_at_sentences, cut_by_duration
from pftools_flows.perspective.study.model import Cutting, Story


def read_timed_words(story: Story, problems: Problems) -> pd.DataFrame | None:
    """The words on the story's clock, or None if there are none or they cannot be had."""
    if timed := story.words:
        with problems.catching("story.words"):
            spoken = without_capitals(read_words(timed.path, timed.tier, punctuation=True))
            return on_story_clock(spoken, timed.clock_offset, timed.unit)
    return None


def read_story(
    story: Story, words: pd.DataFrame | None, problems: Problems
) -> tuple[pd.DataFrame | None, list[str]]:
    """The segments on the story's clock, or None if they cannot be had; and any notes."""
    segments, timed = None, story.words
    if table := story.segments:
        with problems.catching("story.segments"):
            columns = table.columns.model_dump(exclude_none=True)
            written = read_segments(table.path, columns, table.header_rows)
            segments = on_story_clock(written, table.clock_offset, table.unit)

    if not table and not timed:
        problems.add("has neither `segments` nor `words`. Name at least one.", "story")
    elif not table and timed and words is not None:
        with problems.catching(f"story.words.cut: {timed.path}"):
            return _cut(words, timed.cut), []
    elif table and segments is not None:
        if timed and words is not None:
            with problems.catching(f"story: {table.path} and {timed.path}"):
                return fill_text(segments, words), _unused_words_notes(segments, words)
            return None, []
        if not timed and (blank := (segments.index[segments["text"] == ""] + 1).tolist()):
            problems.add(
                f"{table.path} has no text for segment {listing(blank, 5)}. Fill in a `text` "
                "column, name it under `columns`, or give `story.words`.",
                "story.segments",
            )
    return segments, []


def _cut(words: pd.DataFrame, cut: Cutting) -> pd.DataFrame:
    if cut.by == "duration":
        return cut_by_duration(words, cut.duration)
    if cut.by == "sentence":
        return cut_at_sentences(words, cut.min_duration, cut.max_duration)
    return cut_at_pauses(words, cut.pause, cut.min_duration, cut.max_duration)


def _unused_words_notes(segments: pd.DataFrame, words: pd.DataFrame) -> list[str]:
    early = words["offset"] <= segments["onset"].min()
    outside = int((early | (words["onset"] >= segments["offset"].max())).sum())
    if not outside:
        return []
    return [
        f"{outside} of {len(words)} words are spoken before the first segment or after the last. "
        "If that is unexpected, check the `clock_offset` of both files."
    ]
