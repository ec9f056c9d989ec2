"""What a user may choose about a decoder."""

from typing import Literal

from pydantic import Field

from pftools.encoding.features.language import Language
from pftools.inputs.fields import UserPath
from pftools.inputs.options import Level, ModelName, Name, Names, Options, Seed
from pftools.language.hub import model_config, model_depth

Task = Literal["heard", "imagined", "film", "attended"]
# The region whose voxels tell when words come.
RATE_REGIONS: dict[str, str] = {
    "heard": "auditory",
    "attended": "auditory",
    "imagined": "speech",
    "film": "speech",
}
_PAPER_BEAM_PER_NULL_BEAM = 20


class PriorTuning(Options):
    corpus: UserPath | None = None
    """A text file, a folder of them, or a table with the column `text`; by default the training
    transcripts"""
    epochs: int = Field(3, ge=1, le=1000)
    """The epoch that best predicts the last tenth of the text is kept."""
    learning_rate: float = Field(5e-5, gt=0, le=1)
    """Adam's step size"""
    trained_layers: int | None = Field(None, ge=1, le=1000)
    """How many of the top layers train; by default all"""
    batch_size: int = Field(16, ge=1, le=4096)
    """Passages in a step"""


class LanguageModel(Options):
    model: ModelName = "openai-community/gpt2"
    """A causal Hugging Face model, or its folder"""
    layer: int | None = Field(None, ge=0, le=1000)
    """The layer of the features; by default two thirds of the way up"""
    context: int = Field(48, ge=2, le=512)
    """Words read before a restart from the later half"""
    components: int | None = Field(None, ge=1, le=100_000)
    """Keep only this many principal components of the features"""
    finetune: PriorTuning | None = None
    """`{}` fine-tunes the model first"""

    def space(self, *, download: bool = True) -> Language:
        """The features of training. By default they come from two thirds of the way up."""
        layer = self.layer
        if layer is None:
            layer = round(2 / 3 * (model_depth(model_config(self.model, download=download)) or 12))
        return Language(
            model=self.model, layer=[layer], context=self.context, components=self.components
        )


class TrainingOptions(Options):
    voxels: int = Field(10_000, ge=1, le=30_000)
    """How many of the best-predicted voxels are read"""
    rate_voxels: int = Field(500, ge=1, le=10_000)
    """The most voxels of a word-rate model"""
    min_count: int = Field(2, ge=1)
    """Occurrences in training that admit a word to the vocabulary. A lone letter must be common."""


class ConverterOptions(Options):
    reference: Name
    """The subject whose decoder is used"""
    stories: Names | None = None
    """The stories on which it is fitted; by default all shared ones"""
    voxels: int = Field(5000, ge=1, le=30_000)
    """The most voxels of the new person that are read"""


class SearchOptions(Options):
    beam: int = Field(200, ge=1, le=5000)
    """Hypotheses kept"""
    extensions: int = Field(5, ge=1, le=1000)
    """The most words by which one hypothesis may go on"""
    ratio: float = Field(0.1, ge=1e-9, le=1)
    """A proposal is at least this many times as likely as the best."""
    mass: float = Field(0.9, gt=0, le=1)
    """The proposals' total probability"""
    repeat_seconds: float = Field(8.0, ge=0, le=600)
    """For how long a bigram or a content word's stem may not return"""
    shortlist: float | None = Field(1.5, ge=1, le=1000)
    """Candidates per hypothesis that are scored exactly; `null` for all"""


class EvaluationOptions(Options):
    window: float = Field(20.0, ge=2, le=600)
    """Seconds of text in a window"""
    nulls: int = Field(10, ge=0, le=10_000)
    """Null sequences per run. The paper has 200, with a beam of 10."""
    null_beam: int | None = Field(None, ge=1, le=1000)
    """Their beam; by default a twentieth of `search.beam`"""
    seed: Seed = 0
    """Of the nulls. The search itself draws nothing."""
    alpha: Level = 0.05
    """The level at which the report calls a run above chance"""
    embedding_model: ModelName = "sentence-transformers/all-MiniLM-L6-v2"
    """For similarity, rank and p"""
    bertscore_model: ModelName | None = "distilbert/distilbert-base-uncased"
    """`null` skips BERTScore."""
    bertscore_layer: int | None = Field(None, ge=1, le=1000)
    """By default the library's choice"""

    def null_search(self, search: SearchOptions) -> SearchOptions:
        """Random scores need no features, so only the survivors are run."""
        beam = self.null_beam or max(1, search.beam // _PAPER_BEAM_PER_NULL_BEAM)
        return search.model_copy(update={"beam": beam, "shortlist": 1.0})
