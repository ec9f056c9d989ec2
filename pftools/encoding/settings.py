"""How encoding models are fitted and tested."""

from typing import Annotated, Literal

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field

from pftools.encoding.kernels.ridge import DEFAULT_ALPHAS
from pftools.inputs.options import Options, distinct, one_or_many

_RESPONSE_SECONDS, _MOST_DELAYS = (2, 8), 13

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
    """In volumes; by default every one from 2 to 8 s, or 13 of them at a TR below 0.5 s"""
    folds: int = Field(5, ge=2, le=200)
    """Each costs a decomposition"""
    fold_by: Literal["auto", "story", "chunk"] = "auto"
    """`story`, or `chunk` for runs of 40 volumes. `auto` takes stories if there is one for each
    fold."""
    alphas: Alphas | None = None
    """Penalties as in scikit-learn, which are the squares of the Huth lab's; by default 31 from 1
    to 1e10"""
    candidates: int | None = Field(None, ge=1, le=1000)
    """Weightings of a joint model's spaces, each as costly as a plain fit. By default 9 for two
    spaces, and 16 more for each further one."""

    @property
    def penalties(self) -> np.ndarray:
        return DEFAULT_ALPHAS if self.alphas is None else np.unique(self.alphas)

    def delays_at(self, tr: float) -> list[int]:
        """In volumes. A lag that is skipped is lost, since features are as sharp as the TR."""
        first, last = (max(1, round(seconds / tr)) for seconds in _RESPONSE_SECONDS)
        spread = np.linspace(first, last, min(last - first + 1, _MOST_DELAYS))
        return sorted(self.delays or spread.round().astype(int).tolist())

    def folds_by_story(self, stories: int) -> bool:
        return self.fold_by == "story" or (self.fold_by == "auto" and stories >= self.folds)


class Selection(Options):
    main_option = "method"

    method: Literal["stability", "elastic_net"] = "stability"
    """How questions are ranked"""
    across_subjects: bool = True
    """One set of questions for everybody, or else one each"""
    at_most: int | None = Field(None, ge=1)
    """The most questions to keep"""
    strength: float | None = Field(None, ge=1e-6, le=100)
    """Keep those selected at this penalty, which is scikit-learn's `alpha`; by default by
    cross-validation"""
    components: int = Field(100, ge=1, le=2000)
    """Principal components of each person's responses"""
    half_samples: int = Field(5, ge=2, le=200)
    """For stability. `statistics.seed` draws them."""
    curve: bool = True
    """Also fit 1, 2, 4, … questions, for the curve of test r"""
