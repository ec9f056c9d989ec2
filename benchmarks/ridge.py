"""Ridge and banded ridge side by side with himalaya, on the same data, folds and penalties.

python -m benchmarks.ridge CASE... [--peer-voxels N] [--backend torch|torch_cuda] [--solver kernel]

Both sides fit in float32 and predict 300 new rows. With --peer-voxels himalaya gets only that
many voxels; the time of its products with the responses is scaled up, and nothing else is.
"""

import argparse
import time
import warnings
from contextlib import contextmanager

import numpy as np
from himalaya.backend import set_backend
from himalaya.kernel_ridge import KernelRidgeCV
from himalaya.ridge import GroupRidgeCV, RidgeCV
from sklearn.model_selection import KFold

import pftools
from benchmarks.timing import seconds
from pftools.encoding.kernels.scores import correlation

# Rows, the columns of each band, and voxels.
CASES = {
    "full": (27_000, [3072], 10_000),
    "third": (9000, [3072], 10_000),
    "banded": (4000, [400, 150, 50], 2000),
    "small": (600, [40], 200),
    "medium": (3000, [400], 2000),
    "wide": (1000, [10_000], 2000),
}
ALPHAS = np.logspace(2, 6, 10).astype(np.float32)
FOLDS, NEW_ROWS, CANDIDATES = KFold(5), 300, 10


def simulate(rows, widths, voxels):
    """Columns with a power-law spectrum. Voxels favour a band each, and differ in their noise."""
    random = np.random.default_rng(0)
    y = random.standard_normal((rows + NEW_ROWS, voxels), np.float32)
    shares = random.dirichlet([0.3] * len(widths), voxels).T * random.uniform(0, 0.5, voxels)
    bands = []
    for width, share in zip(widths, shares.astype(np.float32), strict=True):
        rank = min(width, 256)
        latent = random.standard_normal((len(y), rank), np.float32)
        latent /= np.sqrt(np.arange(1, rank + 1, dtype=np.float32) * np.log(2 * rank))
        x = latent @ random.standard_normal((rank, width), np.float32)
        bands.append(x + random.standard_normal(x.shape, np.float32) / 2)
        y += latent @ (random.standard_normal((rank, voxels), np.float32) * np.sqrt(share))
    return np.hstack(bands), y


def peer_for(rows, widths, gammas, solver):
    if len(widths) > 1:
        search = {"n_iter": gammas, "alphas": ALPHAS, "progress_bar": False}
        return GroupRidgeCV(np.repeat(range(len(widths)), widths), solver_params=search, cv=FOLDS)
    if solver == "kernel" or (solver is None and widths[0] > rows):
        return KernelRidgeCV(ALPHAS, cv=FOLDS, warn=False)
    # Batches only bound its memory; five penalties at once fit in 10 GB at full size.
    return RidgeCV(ALPHAS, cv=FOLDS, solver_params={"n_alphas_batch": 5 if rows > 10_000 else None})


@contextmanager
def products_with(backend, columns):
    """Time the backend's matrix products whose right side has this many columns."""
    matmul, spans = backend.matmul, []

    def timed(left, right):
        start = time.perf_counter()
        product = matmul(left, right)
        if right.shape[-1] == columns:
            spans.append(time.perf_counter() - start)
        return product

    backend.matmul = timed
    try:
        yield spans
    finally:
        backend.matmul = matmul


def compare(case, peer_voxels, backend, solver):
    rows, widths, voxels = CASES[case]
    x, y = simulate(rows, widths, voxels)
    gammas = np.random.default_rng(0).dirichlet([0.5] * len(widths), CANDIDATES).astype("float32")
    options = {"cv": FOLDS, "fit_intercept": False}
    options["device"] = "cuda" if backend == "torch_cuda" else None
    ours = pftools.RidgeCV(ALPHAS, **options)
    if len(widths) > 1:
        ours = pftools.BandedRidgeCV(ALPHAS, bands=widths, candidates=gammas, **options)
    peer, some = peer_for(rows, widths, gammas, solver), min(peer_voxels or voxels, voxels)
    repeats, predicted = 5 if case == "small" else 2 if options["device"] else 1, {}

    def run(model, targets):
        predicted[model] = np.asarray(model.fit(x[:rows], targets[:rows]).predict(x[rows:]))

    own_time = seconds(lambda: run(ours, y), repeats)
    y = np.ascontiguousarray(y[:, :some])
    with products_with(set_backend(backend), some) as spans:
        measured = seconds(lambda: run(peer, y), repeats)
    peer_time = measured + sum(spans) / repeats * (voxels / some - 1)
    mine, theirs = predicted[ours][:, :some], predicted[peer]
    r = [correlation(y[rows:].T, each.T).mean() for each in (mine, theirs)]
    agree = np.abs(mine - theirs).max(axis=0) < 1e-3
    print(
        f"{case} {rows:,} × {sum(widths):,} × {voxels:,}: pftools {own_time:.3g} s, himalaya "
        f"{type(peer).__name__} on {backend} {peer_time:.4g} s ({measured:.3g} s measured on "
        f"{some:,} voxels), {peer_time / own_time:.1f}×. Mean r {r[0]:.4f} and {r[1]:.4f}; "
        f"predictions within 0.001 in {agree.mean():.1%} of voxels.",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="+", choices=CASES)
    parser.add_argument("--peer-voxels", type=int)
    parser.add_argument("--backend", default="numpy", choices=["numpy", "torch", "torch_cuda"])
    parser.add_argument("--solver", choices=["primal", "kernel"])
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    for case in arguments.cases:
        compare(case, arguments.peer_voxels, arguments.backend, arguments.solver)


if __name__ == "__main__":
    main()
