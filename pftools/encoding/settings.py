"""How encoding models are fitted and tested."""

from typing import Annotated, Literal

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field

from pftools.encoding.kernels.ridge import DEFAULT_ALPHAS
from pftools.inputs.options import Options, distinct, one_or_many

Delays = Annotated[
    list[Annotated[int, Field(ge=0, le=200)]],
    BeforeValidator(one_or_many),
    Field(min_length=1, max_length=50),
    AfterValidator(distinct),
]
Alphas = Annotated[
    list[Annotated[float, Field(ge=1e-12, le=1e15)]],
    BeforeValidator(one_or_many),
    Field(min_length=1, max_length=1000),
]


class RidgeSettings(Options):
    delays: Delays | None = None
    folds: int = Field(5, ge=2, le=200)
    fold_by: Literal["auto", "story", "chunk"] = "auto"
    alphas: Alphas | None = None
    candidates: int | None = Field(None, ge=1, le=1000)

    @property
    def penalties(self) -> np.ndarray:
        return DEFAULT_ALPHAS if self.alphas is None else np.unique(self.alphas)

    def delays_at(self, tr: float) -> list[int]:
        """In volumes. By default 2, 4, 6 and 8 s, which span the haemodynamic response."""
        return sorted(self.delays or {max(1, round(seconds / tr)) for seconds in (2, 4, 6, 8)})

    def folds_by_story(self, stories: int) -> bool:
        return self.fold_by == "story" or (self.fold_by == "auto" and stories >= self.folds)


class Selection(Options):
    main_option = "method"

    method: Literal["stability", "elastic_net"] = "stability"
    across_subjects: bool = True
    at_most: int | None = Field(None, ge=1)
    strength: float | None = Field(None, ge=1e-6, le=100)
    components: int = Field(100, ge=1, le=2000)
    half_samples: int = Field(5, ge=2, le=200)
    curve: bool = True
