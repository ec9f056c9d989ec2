"""The options of a decoding study."""

from typing import Annotated, Literal

from pydantic import Field

from pftools.decoding.settings import (
    ConverterOptions,
    EvaluationOptions,
    LanguageModel,
    SearchOptions,
    TrainingOptions,
)
from pftools.decoding.trials import Experiments, RunFile
from pftools.encoding.datasets.bids import Bids
from pftools.encoding.datasets.lebel import Lebel
from pftools.encoding.datasets.manifest import Manifest
from pftools.encoding.settings import RidgeSettings
from pftools.inputs.fields import UserPath
from pftools.inputs.options import Names
from pftools.language.hub import model_folder
from pftools_flows.study.fields import Study


class LebelStories(Lebel):
    """As in an encoding study, but the runs to decode may all lie elsewhere."""

    test_stories: Names = Field(default_factory=list)


class ManifestStories(Manifest):
    test_stories: Names = Field(default_factory=list)


class BidsStories(Bids):
    test_stories: Names = Field(default_factory=list)


TrainingStories = Annotated[
    LebelStories | BidsStories | ManifestStories, Field(discriminator="layout")
]


class DecodingStudy(Study):
    kind: Literal["decoding"]
    dataset: TrainingStories | None = None
    """As in an encoding study, but `test_stories` may be left out"""
    decoder: UserPath | None = None
    """A [saved decoder](decoding.md#a-saved-decoder), in place of training"""
    experiments: Experiments | None = None
    """Runs to decode, as ds004510 has them"""
    runs: list[RunFile] = Field(default_factory=list, max_length=10_000)
    """A list of other runs to decode"""
    language_model: LanguageModel = LanguageModel()
    """It gives the proposals and the features."""
    ridge: RidgeSettings = RidgeSettings()
    """As in an encoding study"""
    training: TrainingOptions = TrainingOptions()
    """What the decoder reads and knows"""
    converter: ConverterOptions | None = None
    """Decode [across participants](decoding.md#across-participants)"""
    search: SearchOptions = SearchOptions()
    """The [beam search](decoding.md#method)"""
    evaluation: EvaluationOptions = EvaluationOptions()
    """How texts are scored"""

    def fetch(self) -> list[str]:
        """Download the language models of the search and of the scores."""
        from pftools_flows.decoding.people import saved_decoders

        saved = saved_decoders(self).values() if self.decoder else ()
        priors = [each.meaning.language.model for _, each in saved] or [self.language_model.model]
        scorers = self.evaluation.embedding_model, self.evaluation.bertscore_model
        names = [name for name in dict.fromkeys([*priors, *scorers]) if name]
        for name in names:
            model_folder(name)
        return names
