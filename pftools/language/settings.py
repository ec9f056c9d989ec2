"""What a user may choose about fine-tuning. Imports no torch, so study files load quickly."""

from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

_RESERVED = 3  # two of a window's tokens are special, and at least one must be new
_STRICT = ConfigDict(
    extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True
)


class TrainingSettings(BaseModel):
    """The classifier's shape and how it is trained."""

    model_config = _STRICT

    window: int = Field(default=256, ge=8)
    """Tokens in a window, special ones included"""
    overlap: int = Field(default=32, ge=0)
    """Tokens that neighbouring windows share"""
    max_windows: int | None = Field(default=None, ge=1)
    """Read only this many windows from the start of each document; by default all"""
    attention_size: int = Field(default=256, ge=1)
    """Width of the attention layer that pools the windows"""
    dense_size: int = Field(default=128, ge=1)
    """Width of the dense layer before the output"""
    learning_rate: float = Field(default=1e-4, gt=0)
    """Adam's step size"""
    trained_layers: int = Field(default=3, ge=1)
    """Top encoder layers that train"""
    batch_size: int = Field(default=4, ge=1)
    """Documents in a step"""
    max_epochs: int = Field(default=4, ge=1)
    """The most passes over the training part"""
    patience: int = Field(default=1, ge=1)
    """Epochs without a better development accuracy before stopping"""
    seed: int = Field(default=0, ge=0)
    """Seeds the split, the search, the head, the order of documents and dropout"""

    @model_validator(mode="after")
    def _windows_advance(self) -> Self:
        if self.overlap > self.window - _RESERVED:
            raise ValueError(
                f"overlap ({self.overlap}) leaves no new text in a window of {self.window} "
                f"tokens; set overlap to {self.window - _RESERVED} or less, or widen the window"
            )
        return self


Sizes = Annotated[list[Annotated[int, Field(ge=1, le=65_536)]], Field(min_length=1, max_length=20)]


class SearchSettings(BaseModel):
    """The budget of the search, and the values that it tries: by default, the paper's."""

    model_config = _STRICT

    trials: int = Field(default=20, ge=1, le=1000)
    """Distinct settings tried per variant"""
    window: list[Annotated[int, Field(ge=8)]] = Field([128, 256, 512], min_length=1, max_length=20)
    """The values to try, which override `models.training`"""
    overlap: list[Annotated[int, Field(ge=0)]] = Field([0, 32, 64, 128], max_length=20)
    """Likewise; only those below the window"""
    attention_size: Sizes = [64, 256, 512]
    """Likewise"""
    dense_size: Sizes = [32, 64, 128, 256]
    """Likewise"""
    learning_rate: list[Annotated[float, Field(gt=0)]] = Field(
        [1e-3, 1e-4, 1e-5], min_length=1, max_length=20
    )
    """Likewise"""

    def choices(self) -> dict[str, list[Any]]:
        """A window and an overlap are one choice, because not all of them go together."""
        windows = [(w, o) for w in self.window for o in self.overlap if o <= w - _RESERVED]
        others = self.model_dump(include={"attention_size", "dense_size", "learning_rate"})
        return {
            name: sorted(set(values)) for name, values in ({"windows": windows} | others).items()
        }

    @model_validator(mode="after")
    def _some_window_advances(self) -> Self:
        if not self.choices()["windows"]:
            raise ValueError("no overlap leaves new text in any window; add a smaller overlap")
        return self


def with_seed(variant: str, number: int) -> str:
    """The name of a variant's model under its nth training seed."""
    return variant if number == 1 else f"{variant}@{number}"


def variant_of(model: str) -> str:
    return model.partition("@")[0]
