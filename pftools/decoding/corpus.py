"""The text on which a prior is tuned, and whether some text gives a reference away."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from pftools.decoding.evaluation.windows import plain_words
from pftools.errors import InputError
from pftools.inputs.corpora import document_files
from pftools.inputs.files import plain_text, read_text
from pftools.inputs.locations import is_folder
from pftools.inputs.tables import read_table

_TABLES = (".csv", ".tsv", ".xlsx")
_FEWEST_WORDS = 200
_PHRASE = 12  # words, which two stories share only if one quotes the other
_MOST_SHARED = 0.2  # of a reference's phrases


def read_corpus(path: Path) -> list[str]:
    """The documents in a text file, a folder of them, or the `text` column of a table."""
    if is_folder(path):
        texts = [read_text(file) for file in document_files(path)]
    elif path.suffix.lower() in _TABLES:
        table = read_table(path)
        texts = table.text(table.require("text"), gaps=True)
    else:
        texts = [read_text(path)]
    documents = [" ".join(words) for text in texts if (words := plain_text(text).split())]
    if (total := sum(text.count(" ") + 1 for text in documents)) < _FEWEST_WORDS:
        raise InputError(f"{path} holds {total} words. Give at least {_FEWEST_WORDS}.")
    return documents


def in_style_of(transcripts: Sequence[str], documents: Sequence[str]) -> list[str]:
    """Without capitals and punctuation if the transcripts have no capitals."""
    if any(text != text.lower() for text in transcripts):
        return list(documents)
    return [" ".join(plain_words(text)) for text in documents]


def given_away(references: Sequence[str], known: Iterable[str]) -> list[bool]:
    """Whether much of each reference stands in the `known` texts."""
    phrases = [set(_phrases(text)) for text in references]
    wanted = set().union(*phrases)
    found = {phrase for text in known for phrase in _phrases(text) if phrase in wanted}
    return [len(own & found) > _MOST_SHARED * len(own) for own in phrases]


def _phrases(text: str) -> Iterable[tuple[str, ...]]:
    words = plain_words(text)
    return zip(*(words[at:] for at in range(_PHRASE)), strict=False)
