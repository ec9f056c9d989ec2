"""What a user may choose about fine-tuning. Imports no torch, so study files load quickly."""

from typing import Self

from pydantic import BaseModel, ConfigDict, Field, model_validator


class TrainingSettings(BaseModel):
    """The classifier's shape and how it is trained."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    window: int = Field(
        default=256, ge=8, description="Tokens in each window of a document, special ones included."
    )
    overlap: int = Field(default=32, ge=0, description="Tokens that neighbouring windows share.")
    attention_size: int = Field(
        default=256, ge=1, description="Width of the attention layer that pools the windows."
    )
    dense_size: int = Field(
        default=128, ge=1, description="Width of the dense layer before the output."
    )
    learning_rate: float = Field(
        default=1e-4, gt=0, allow_inf_nan=False, description="Step size of the Adam optimiser."
    )
    trained_layers: int = Field(
        default=3, ge=1, description="How many of the encoder's top layers train."
    )
    batch_size: int = Field(default=4, ge=1, description="Documents in each training step.")
    max_epochs: int = Field(
        default=4, ge=1, description="The most passes over the training documents."
    )
    patience: int = Field(
        default=1,
        ge=1,
        description="Stop after this many epochs without a better development accuracy.",
    )
    seed: int = Field(
        default=0,
        ge=0,
        description="Seeds the head's first weights, the order of documents and dropout.",
    )

    @model_validator(mode="after")
    def _windows_advance(self) -> Self:
        # Two of a window's tokens are special, and at least one must be new.
        if self.overlap > self.window - 3:
            raise ValueError(
                f"overlap ({self.overlap}) leaves no new text in a window of {self.window} "
                f"tokens; set overlap to {self.window - 3} or less, or widen the window"
            )
        return self
