"""The words that a decoder can say, and what is known of them before any context."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import scipy

from pftools.encoding.design import Scaling
from pftools.errors import InputError
from pftools.inputs.words.overlap import plain_words

NO_STEM = -1  # of a function word, which may be repeated
_OPENERS = ("i", "we", "she", "he", "they", "it")
_FEWEST_WORDS = 10
_LETTER_SHARE = 0.003  # of all words, from which a letter is a word in its own right, as `a` is
_PRIOR_WORDS_PER_UNIT = 3  # the ridge penalty on `carry`, in words

# Yields each story's words, with their (word, unit) features as deviations from the mean word.
Features = Callable[[], Iterable[tuple[Sequence[str], np.ndarray]]]


@dataclass(frozen=True, eq=False)
class Vocabulary:
    words: np.ndarray  # the commonest first
    counts: np.ndarray
    stems: np.ndarray  # a number that words with one stem share
    typical: np.ndarray  # (word, unit): its mean features
    carry: np.ndarray  # (unit, unit): from a word's features to what they add to the next one's

    @classmethod
    def fit(cls, texts: Sequence[Sequence[str]], features: Features, min_count: int) -> Self:
        counted = count_words(texts, min_count)
        place = {word: at for at, word in enumerate(counted)}
        counts = np.array(list(counted.values()))

        def membership(words: Sequence[str]) -> scipy.sparse.csr_array:
            rows = [row for row, word in enumerate(words) if word in place]
            cells = np.ones(len(rows), np.float32), (rows, [place[words[row]] for row in rows])
            return scipy.sparse.csr_array(cells, shape=(len(words), len(place)))

        sums = sum(membership(words).T @ values for words, values in features())
        typical = (sums / counts[:, None]).astype(np.float32)
        gram, cross = np.zeros((2, typical.shape[1], typical.shape[1]))
        for words, values in features():
            gram += values[:-1].T @ values[:-1]
            cross += values[:-1].T @ (values - membership(words) @ typical)[1:]
        penalty = _PRIOR_WORDS_PER_UNIT * np.trace(gram) / sum(map(len, texts))
        carry = scipy.linalg.solve(gram + penalty * np.eye(len(gram)), cross, assume_a="pos")
        listed = np.array(list(counted), dtype=object)
        return cls(listed, counts, _stems(list(counted)), typical, carry.astype(np.float32))

    @property
    def openers(self) -> list[int]:
        """The pronouns that begin a story; where there are none, the commonest words."""
        pronouns = [at for at, word in enumerate(self.words) if word.lower() in _OPENERS]
        return pronouns or list(range(len(_OPENERS)))


def feature_changes(scaling: Scaling, mean_word: np.ndarray, states: np.ndarray) -> np.ndarray:
    """What (word, unit) states add to the design's units, in place of the mean word."""
    return replace(scaling, mean=mean_word).apply(states, own_mean=False)


def count_words(texts: Iterable[Sequence[str]], min_count: int) -> dict[str, int]:
    counts = Counter(word for text in texts for word in text)
    # A model takes a lone letter for the start of a word, and after a few it only spells on.
    least_letters = max(min_count, _LETTER_SHARE * counts.total())
    common = {
        word: count
        for word, count in counts.most_common()
        if count >= (least_letters if _is_letter(word) else min_count)
    }
    if len(common) < _FEWEST_WORDS:
        raise InputError(
            f"only {len(common)} words occur {min_count} times in the training stories. Add "
            "stories, or lower `training.min_count`."
        )
    return common


def _is_letter(word: str) -> bool:
    return len(word) == 1 and word.lower() != word.upper()


def _stems(words: Sequence[str]) -> np.ndarray:
    from nltk.stem.snowball import EnglishStemmer
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    stemmer, numbers, stems = EnglishStemmer(), dict[str, int](), []
    for word in ("".join(plain_words(word)) for word in words):
        is_function = word.endswith("n't") or word.partition("'")[0] in ENGLISH_STOP_WORDS
        stem = stemmer.stem(word)
        stems.append(NO_STEM if is_function else numbers.setdefault(stem, len(numbers)))
    return np.array(stems)
