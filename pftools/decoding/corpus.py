"""The text on which a prior is tuned."""

from collections.abc import Sequence
from pathlib import Path

from pftools.errors import InputError
from pftools.inputs.corpora import document_files
from pftools.inputs.files import plain_text, read_text
from pftools.inputs.locations import is_folder
from pftools.inputs.tables import read_table
from pftools.inputs.tables.cells import TABLE_SUFFIXES, UNREAD_FORMATS
from pftools.inputs.words.overlap import plain_words

_FEWEST_WORDS = 200


def read_corpus(path: Path) -> list[str]:
    """The documents in a text file, a folder of them, or the `text` column of a table."""
    if is_folder(path):
        texts = [read_text(file) for file in document_files(path)]
    elif path.name.lower().endswith((*TABLE_SUFFIXES, *UNREAD_FORMATS)):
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
