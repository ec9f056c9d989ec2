"""Ridge regression's primal and kernel forms, which differ only in what they decompose.

A form holds a design whose columns lie in bands. A candidate gives each band a weight γ, so
that the band's penalty is α/γ. Plain ridge has one band, of weight 1.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from pftools.compute.arrays import Array, beside, namespace
from pftools.encoding.kernels.spectrum import Spectrum, eigenpairs


@dataclass(frozen=True)
class Fold:
    train: np.ndarray  # row numbers
    test: np.ndarray


def rows_of(matrix: Array, rows: np.ndarray) -> Array:
    """A view where the rows are consecutive, and otherwise a copy."""
    if (np.diff(rows) == 1).all():
        return matrix[int(rows[0]) : int(rows[-1]) + 1]
    return matrix[beside(rows, matrix)]


def band_slices(widths: Sequence[int]) -> list[slice]:
    return [slice(int(start), int(stop)) for start, stop in pairwise(np.cumsum([0, *widths]))]


class Form(ABC):
    """With `centre`, each fold fits an intercept. The caller has removed the overall means."""

    def __init__(
        self,
        x: np.ndarray,
        widths: Sequence[int],
        folds: Sequence[Fold],
        centre: bool,
        moments: np.ndarray | None = None,
    ) -> None:
        self.x, self.widths, self.folds, self.centre = x, widths, folds, centre
        self.moments = self._moments() if moments is None else moments

    @abstractmethod
    def _moments(self) -> np.ndarray:
        """The products of the design with itself, which every candidate and voxel shares."""

    @abstractmethod
    def decompose(self, gamma: np.ndarray, fold: int | None, least_alpha: float) -> Spectrum:
        """Of one candidate, for a fold or for all rows."""

    @abstractmethod
    def summarise(self, y: Array) -> list[Array]:
        """All that candidates need of (row, voxel) responses. The last is for the refit."""

    @abstractmethod
    def targets(self, y: Array, summary: list[Array], fold: int) -> tuple[Array, Array]:
        """What a fold's `vectors` and `held_vectors` apply to."""

    def training_mean(self, y: Array, fold: int) -> Array:
        return self._sum_of_rows(y, self.folds[fold].train) / len(self.folds[fold].train)

    def _sum_of_rows(self, y: Array, rows: np.ndarray) -> Array:
        return beside(np.bincount(rows, minlength=len(y)).astype(self.x.dtype), y) @ y


class Primal(Form):
    """Decomposes XᵀX. A training set's products are the whole's less the held-out rows'."""

    def _moments(self) -> np.ndarray:
        return np.stack(self.summarise(self.x))

    def decompose(self, gamma: np.ndarray, fold: int | None, least_alpha: float) -> Spectrum:
        gram, held = self.moments[-1], None
        if fold is not None:
            gram, held = self.targets(self.x, list(self.moments), fold)
        scale = np.sqrt(np.repeat(gamma, self.widths)).astype(self.x.dtype)[:, None]
        values, vectors = eigenpairs(scale * gram * scale.T, least_alpha)
        vectors *= scale
        return Spectrum(values, vectors, None if held is None else vectors.T @ (held @ vectors))

    def summarise(self, y: Array) -> list[Array]:
        held = [self._product(y, fold.test) for fold in self.folds]
        tested = np.concatenate([fold.test for fold in self.folds])
        return [*held, sum(held) if self._is_every_row(tested) else self._product(y, None)]

    def targets(self, y: Array, summary: list[Array], fold: int) -> tuple[Array, Array]:
        rows, held = self.folds[fold], summary[fold]
        if self._is_every_row(np.concatenate([rows.train, rows.test])):
            train = summary[-1] - held
        else:
            train = self._product(y, rows.train)
        if not self.centre:
            return train, held
        x_mean, x_held = (beside(each[:, None], y) for each in self._design_sums[fold])
        y_mean, y_held = self.training_mean(y, fold), self._sum_of_rows(y, rows.test)
        train -= len(rows.train) * x_mean * y_mean
        return train, held - (x_held - len(rows.test) * x_mean) * y_mean - x_mean * y_held

    @cached_property
    def _design_sums(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """Per fold, the training rows' mean and the held-out rows' sum."""
        return [
            (self.training_mean(self.x, at), self._sum_of_rows(self.x, fold.test))
            for at, fold in enumerate(self.folds)
        ]

    def _product(self, y: Array, rows: np.ndarray | None) -> Array:
        x = self.x if rows is None else rows_of(self.x, rows)
        if y is self.x:
            return x.T @ x  # which BLAS does in half the time
        return beside(x, y).T @ (y if rows is None else rows_of(y, rows))

    def _is_every_row(self, rows: np.ndarray) -> bool:
        return len(rows) == len(self.x) and bool(np.bincount(rows, minlength=len(rows)).all())


class Dual(Form):
    """Decomposes XXᵀ, and finds a coefficient per row; `dual_weights` turns them into weights."""

    def _moments(self) -> np.ndarray:
        return np.stack([self.x[:, band] @ self.x[:, band].T for band in band_slices(self.widths)])

    def decompose(self, gamma: np.ndarray, fold: int | None, least_alpha: float) -> Spectrum:
        kernel = np.tensordot(gamma.astype(self.x.dtype), self.moments, 1)
        if fold is None:
            return Spectrum(*self._eigenpairs(kernel, least_alpha))
        rows = self.folds[fold]
        kernel = kernel[:, rows.train]
        if self.centre:
            kernel -= self.training_mean(kernel, fold)
            kernel -= kernel.mean(axis=1, keepdims=True)
        values, vectors = self._eigenpairs(kernel[rows.train], least_alpha)
        held = kernel[rows.test] @ vectors
        return Spectrum(values, vectors, held.T @ held, held)

    def summarise(self, y: Array) -> list[Array]:
        return [y]

    def targets(self, y: Array, summary: list[Array], fold: int) -> tuple[Array, Array]:
        mean = self.training_mean(y, fold) if self.centre else 0
        return rows_of(y, self.folds[fold].train) - mean, rows_of(y, self.folds[fold].test) - mean

    def _eigenpairs(self, kernel: np.ndarray, least_alpha: float) -> tuple[np.ndarray, np.ndarray]:
        # Centring leaves an eigenvalue of zero, which no centred target touches. Lifting it
        # spares the decomposition in float64.
        lift = kernel.diagonal().mean() / len(kernel) if self.centre else 0
        return eigenpairs(kernel + lift, least_alpha)


def form_for(columns: int, folds: Sequence[Fold]) -> type[Form]:
    """The one whose decompositions are smaller."""
    trained = np.mean([len(fold.train) for fold in folds])
    return Primal if columns <= trained else Dual


def dual_weights(x: np.ndarray, widths: Sequence[int], dual: Array, gammas: np.ndarray) -> Array:
    """(column, voxel) weights, from (row, voxel) coefficients and (band, voxel) weights γ."""
    gammas = beside(gammas.astype(x.dtype), dual)
    bands = zip(band_slices(widths), gammas, strict=True)
    return namespace(dual).concat([beside(x[:, b], dual).T @ (dual * gamma) for b, gamma in bands])
