"""The feature spaces. A new one is a file with one `FeatureSpace`, listed here."""

from typing import Annotated

from pydantic import Field

from pftools.encoding.features.array import UserArrays
from pftools.encoding.features.language import Language
from pftools.encoding.features.phonemes import Phonemes
from pftools.encoding.features.position import Position
from pftools.encoding.features.questions import Questions
from pftools.encoding.features.spectrum import SoundSpectrum
from pftools.encoding.features.speech import Speech
from pftools.encoding.features.vectors import WordVectors
from pftools.encoding.features.word_rate import WordRate

AnyFeatureSpace = Annotated[
    Language
    | Questions
    | Speech
    | WordRate
    | Position
    | Phonemes
    | SoundSpectrum
    | WordVectors
    | UserArrays,
    Field(discriminator="type"),
]
