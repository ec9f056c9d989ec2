"""What a user may choose about a decoder. `docs/decoding.md` describes each option."""

from typing import Literal

from pydantic import Field

from pftools.encoding.features.language import Language
from pftools.inputs.fields import UserPath
from pftools.inputs.options import Level, ModelName, Name, Names, Options, Seed
from pftools.language.hub import model_config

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
    corpus: UserPath | None = None  # by default, the training stories' transcripts
    epochs: int = Field(3, ge=1, le=1000)
    learning_rate: float = Field(5e-5, gt=0, le=1)
    trained_layers: int | None = Field(None, ge=1, le=1000)
    batch_size: int = Field(16, ge=1, le=4096)


class LanguageModel(Options):
    model: ModelName = "openai-community/gpt2"
    layer: int | None = Field(None, ge=0, le=1000)
    context: int = Field(48, ge=2, le=512)
    components: int | None = Field(None, ge=1, le=100_000)
    finetune: PriorTuning | None = None

    def space(self, *, download: bool = True) -> Language:
        """The features of training. By default they come from two thirds of the way up."""
        layer = self.layer
        if layer is None:
            config = model_config(self.model, download=download)
            depths = (config.get(key) for key in ("num_hidden_layers", "n_layer", "num_layers"))
            layer = round(2 / 3 * next(filter(None, depths), 12))
        return Language(
            model=self.model, layer=[layer], context=self.context, components=self.components
        )


class TrainingOptions(Options):
    voxels: int = Field(10_000, ge=1, le=30_000)
    rate_voxels: int = Field(500, ge=1, le=10_000)
    min_count: int = Field(2, ge=1)


class ConverterOptions(Options):
    reference: Name
    stories: Names | None = None
    voxels: int = Field(5000, ge=1, le=30_000)


class SearchOptions(Options):
    beam: int = Field(200, ge=1, le=5000)
    extensions: int = Field(5, ge=1, le=1000)
    ratio: float = Field(0.1, ge=1e-9, le=1)
    mass: float = Field(0.9, gt=0, le=1)
    repeat_seconds: float = Field(8.0, ge=0, le=600)
    shortlist: float | None = Field(1.5, ge=1, le=1000)


class EvaluationOptions(Options):
    window: float = Field(20.0, ge=2, le=600)
    nulls: int = Field(10, ge=0, le=10_000)
    null_beam: int | None = Field(None, ge=1, le=1000)
    seed: Seed = 0
    alpha: Level = 0.05
    embedding_model: ModelName = "sentence-transformers/all-MiniLM-L6-v2"
    bertscore_model: ModelName | None = "distilbert/distilbert-base-uncased"
    bertscore_layer: int | None = Field(None, ge=1, le=1000)

    def null_search(self, search: SearchOptions) -> SearchOptions:
        """Random scores need no features, so only the survivors are run."""
        beam = self.null_beam or max(1, search.beam // _PAPER_BEAM_PER_NULL_BEAM)
        return search.model_copy(update={"beam": beam, "shortlist": 1.0})
