"""Ridge regression with a penalty per voxel, as scikit-learn estimators."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.model_selection import check_cv
from sklearn.utils.validation import check_is_fitted, validate_data

from pftools.compute.arrays import on_device
from pftools.encoding.folds import folds_by_chunk, folds_by_group
from pftools.encoding.kernels.forms import Dual, Fold, Primal, band_slices, dual_weights, form_for
from pftools.encoding.kernels.ridge import DEFAULT_ALPHAS, band_candidates, fit_in_slabs
from pftools.errors import InputError

_FLOATS = [np.float64, np.float32]


class RidgeCV(MultiOutputMixin, RegressorMixin, BaseEstimator):
    """Minimises ‖y − Xw‖² + α‖w‖² per voxel, with the α of the least held-out squared error.

    Parameters
    ----------
    alphas
        The penalties to try; by default 31 from 1 to 1e10. Their number hardly affects the time.
    cv
        A number of folds, a scikit-learn splitter, or (train, test) pairs of row numbers. Numbered
        folds are whole `groups` if `fit` gets any, else chunks if `chunk` is set, else contiguous.
    chunk
        Deal runs of this many rows to the folds in turn.
    fit_intercept
        Whether to fit an intercept, within each fold too.
    form
        "primal", "kernel", or "auto" for the one that is faster at this shape.
    device
        A torch device, such as "cuda", for the work that grows with the voxels.

    Attributes
    ----------
    coef_ : (voxel, column)
    intercept_, best_alphas_ : (voxel,)
    cv_scores_ : (voxel,)
        R² of the held-out predictions at the best penalty.

    A voxel with a NaN or an infinity gets NaN throughout, and a constant one zero weights.
    A float32 `X` is fitted in float32, which is twice as fast.
    """

    def __init__(
        self,
        alphas: Any = None,
        *,
        cv: Any = 5,
        chunk: int | None = None,
        fit_intercept: bool = True,
        form: str = "auto",
        device: Any = None,
    ) -> None:
        self.alphas, self.cv, self.chunk = alphas, cv, chunk
        self.fit_intercept, self.form, self.device = fit_intercept, form, device

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """`X` is (row, column), `y` (row, voxel), and `groups` each row's story."""
        checks = {"dtype": _FLOATS, "ensure_min_samples": 2}
        gaps_allowed = checks | {"ensure_2d": False, "ensure_all_finite": False}
        x, y = validate_data(self, X, y, validate_separately=(checks, gaps_allowed))
        if len(x) != len(y):
            raise InputError(f"X has {len(x)} rows and y has {len(y)}. Give both one per volume.")
        self._is_single = y.ndim == 1
        folds, alphas = self._folds(x, groups), self._alphas()
        self._widths, gammas = self._bands(x.shape[1])
        self._x_mean = _level(x) if self.fit_intercept else np.zeros(x.shape[1])
        x = _less(x, self._x_mean, x.dtype) if self.fit_intercept else x
        y, self._y_mean = self._finite_and_centred(y.reshape(len(y), -1), x.dtype)

        form = self._form(x.shape[1], folds)(x, self._widths, folds, self.fit_intercept)
        choice, self._solution = fit_in_slabs(form, on_device(y, self.device), alphas, gammas)
        missing = np.isnan(self._y_mean)
        self._solution[:, missing] = np.nan
        self._gammas = gammas[choice.candidate].T
        # A wide design's weights can cost more than the whole fit, so they wait until asked for.
        self._rows = np.array(x, copy=not self.fit_intercept) if isinstance(form, Dual) else None
        self.best_alphas_ = np.where(missing, np.nan, choice.alpha)
        self.cv_scores_ = np.where(missing, np.nan, choice.score)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """(row, voxel)."""
        check_is_fitted(self)
        x = validate_data(self, X, dtype=_FLOATS, reset=False)
        x = _less(x, self._x_mean, self._solution.dtype)
        if self._rows is None:
            predicted = x @ self._solution
        else:
            predicted = sum(
                np.linalg.multi_dot([x[:, band], self._rows[:, band].T, self._solution]) * gamma
                for band, gamma in zip(band_slices(self._widths), self._gammas, strict=True)
            )
        predicted = (predicted + self._y_mean).astype(x.dtype)
        return predicted[:, 0] if self._is_single else predicted

    @property
    def coef_(self) -> np.ndarray:
        check_is_fitted(self)
        if self._rows is not None:
            weights = dual_weights(self._rows, self._widths, self._solution, self._gammas)
            self._solution, self._rows = weights, None
        return self._solution[:, 0] if self._is_single else self._solution.T

    @property
    def intercept_(self) -> Any:
        intercept = self._y_mean - self.coef_ @ self._x_mean
        return intercept[0] if self._is_single else intercept

    def _bands(self, columns: int) -> tuple[list[int], np.ndarray]:
        return [columns], band_candidates(1)

    def _alphas(self) -> np.ndarray:
        alphas = np.ravel(DEFAULT_ALPHAS if self.alphas is None else self.alphas).astype(float)
        if not alphas.size or not np.all(np.isfinite(alphas) & (alphas > 0)):
            raise InputError(f"alphas must be finite numbers above 0; got {self.alphas!r}.")
        return alphas

    def _form(self, columns: int, folds: Sequence[Fold]) -> Any:
        forms = {"auto": form_for(columns, folds), "primal": Primal, "kernel": Dual}
        if self.form not in forms:
            raise InputError(f"form must be auto, primal or kernel; got {self.form!r}.")
        return forms[self.form]

    def _folds(self, x: np.ndarray, groups: Any) -> list[Fold]:
        if groups is not None and np.shape(groups) != (len(x),):
            raise InputError(f"groups needs a label for each of {len(x)} rows.")
        if isinstance(self.cv, Integral) and groups is not None:
            return folds_by_group(np.asarray(groups), int(self.cv))
        if isinstance(self.cv, Integral) and self.chunk:
            return folds_by_chunk(len(x), int(self.cv), self.chunk)
        rows = np.arange(len(x))
        splits = check_cv(self.cv).split(x, groups=groups)
        folds = [Fold(rows[train], rows[test]) for train, test in splits]
        if not folds or not all(len(fold.train) and len(fold.test) for fold in folds):
            raise InputError("cv gives no folds, or an empty one. Use fewer folds.")
        return folds

    def _finite_and_centred(self, y: np.ndarray, dtype: Any) -> tuple[np.ndarray, np.ndarray]:
        """Voxels without finite values become zeros, and their mean NaN."""
        with np.errstate(invalid="ignore"):
            level = _level(y)
            missing = ~np.isfinite(level)
            if missing.all():
                raise InputError("Every column of y contains NaN or infinity. Fill or drop them.")
            level = np.where(missing, np.nan, level if self.fit_intercept else 0)
            if not self.fit_intercept and not missing.any():
                return y.astype(dtype, copy=False), level
            y = _less(y, level, dtype)
        y[:, missing] = 0
        return y, level


class BandedRidgeCV(RidgeCV):
    """Ridge with a penalty per voxel and band of columns (Nunez-Elizalde et al., 2019).

    `bands` lists the number of consecutive columns in each band. `candidates` is how many
    weightings of the bands to try, or the (candidate, band) weights themselves; each costs as
    much as a `RidgeCV`'s decompositions. `band_alphas_` (voxel, band) holds the penalties.
    """

    def __init__(
        self,
        alphas: Any = None,
        *,
        bands: Sequence[int] | None = None,
        candidates: Any = None,
        cv: Any = 5,
        chunk: int | None = None,
        fit_intercept: bool = True,
        form: str = "auto",
        device: Any = None,
    ) -> None:
        super().__init__(
            alphas, cv=cv, chunk=chunk, fit_intercept=fit_intercept, form=form, device=device
        )
        self.bands, self.candidates = bands, candidates

    @property
    def band_alphas_(self) -> np.ndarray:
        with np.errstate(divide="ignore"):
            return self.best_alphas_[:, None] / self._gammas.T

    def _bands(self, columns: int) -> tuple[list[int], np.ndarray]:
        widths = [columns] if self.bands is None else list(self.bands)
        if sum(widths) != columns or min(widths) < 1:
            raise InputError(f"bands must be widths that sum to X's {columns}; got {widths}.")
        if self.candidates is None or (np.ndim(self.candidates) == 0 and self.candidates > 0):
            return widths, band_candidates(len(widths), self.candidates)
        gammas = np.asarray(self.candidates, dtype=float)
        if gammas.shape[1:] != (len(widths),) or not gammas.size or not np.all(gammas >= 0):
            raise InputError(
                f"candidates must be a count, or rows of {len(widths)} weights of 0 or more."
            )
        return widths, gammas


def _level(matrix: np.ndarray) -> np.ndarray:
    return matrix.mean(axis=0, dtype=np.float64)


def _less(matrix: np.ndarray, level: np.ndarray, dtype: Any) -> np.ndarray:
    """Narrowed after the subtraction, so that a small signal on a large mean stays exact."""
    return np.subtract(matrix, level, out=np.empty(matrix.shape, dtype), casting="same_kind")
