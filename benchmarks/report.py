"""The report at the paper's size, against its brain plots made one by one with nilearn.

python -m benchmarks.report [--keep FOLDER]

The results are made up: 60,000 voxels of 3 mm, 11,783 of them selected, 2 × 20 listeners, 179
segments, 5 pairs of models and 1,000 permutations. pftools' time covers everything that it writes,
from empty caches. nilearn makes the same brain figures (views, slices, resolution) and a viewer for
each of those maps; the charts, which it has no plots for, are only saved again by Matplotlib. It
writes no maps, tables or page. The case timed has the fewest brains: no control has a cluster.
"""

import argparse
import re
import time
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from matplotlib import pyplot
from nilearn import datasets, plotting

from pftools import plots
from pftools.report.perspective.layers import isc_layers, map_layer
from pftools.report.perspective.reading import Results
from pftools.report.plots.slices import Slicer
from pftools.report.plots.style import COLOUR_MAP, DPI, WIDE
from pftools.report.publish import write_outputs
from pftools.spaces import VolumeSpace
from tests.report.made_up import Size, made_up_results

VOXELS, SELECTED = 60_000, 11_783
PEAKS = ((-6, -60, 39), (36, -3, 42), (-48, -24, 9), (39, -66, 36), (57, -27, 0), (9, 54, 18))


def paper_sized(planted):
    template = datasets.load_mni152_gm_template(resolution=3)
    grey = template.get_fdata()
    mask = np.zeros(grey.size, bool)
    mask[np.argsort(-grey.ravel())[:VOXELS]] = True
    space = VolumeSpace(mask.reshape(grey.shape), template.affine, xform_code=4)
    away = np.linalg.norm(space.coordinates[:, None] - PEAKS, axis=2).min(axis=1)
    size = Size(20, 179, 1000, 4, PEAKS, reach=np.sort(away)[SELECTED])
    return made_up_results(space, planted=planted, size=size)


def drawn_maps(tree):
    results = Results(tree)
    layers = [*isc_layers(results), *(map_layer(results, each) for each in results.maps)]
    return results.space, [layer for layer in layers if layer.shown.any()]


def nilearn_figures(space, layers, folder):
    slicer, anatomy = Slicer.of(space), datasets.load_mni152_template()
    for layer in layers:
        image = space.to_image(np.where(layer.shown, layer.values, 0), fill=0)
        stem, (low, high) = re.sub(r"\W", "", layer.name), layer.limits
        style = {"cmap": COLOUR_MAP, "threshold": 1e-6, "vmin": low, "vmax": high}
        figure, _ = plotting.plot_img_on_surf(image, inflate=True, symmetric_cbar=False, **style)
        figure.set_size_inches(WIDE / 2, 2.4)
        figure.savefig(folder / f"{stem}-cortex.png", dpi=DPI)
        points, strength = space.coordinates[layer.shown], layer.values[layer.shown]
        cuts = slicer.cuts(points, strength, points[strength.argmax()], 4)
        cut_coords = {"xyz"[axis]: [at for a, at in cuts if a == axis] for axis in range(3)}
        figure = pyplot.figure(figsize=(WIDE, 1.5))
        options = style | {
            "bg_img": anatomy,
            "figure": figure,
            "resampling_interpolation": "nearest",
        }
        upright = cut_coords["y"] + cut_coords["x"]
        for mode, at, box in (
            ("yx", upright, (0, 0, 0.35, 1)),
            ("z", cut_coords["z"], (0.35, 0, 0.65, 1)),
        ):
            plotting.plot_stat_map(
                image, display_mode=mode, cut_coords=at, axes=box, colorbar=False, **options
            )
        figure.savefig(folder / f"{stem}-slices.png", dpi=DPI)
        pyplot.close("all")


def nilearn_viewers(space, layers, folder):
    for number, layer in enumerate(layers):
        image = space.to_image(np.where(layer.shown, layer.values, 0), fill=0)
        viewer = plotting.view_img(image, resampling_interpolation="nearest")
        viewer.save_as_html(folder / f"viewer-{number}.html")


def save_charts(figures, folder):
    for name, figure in figures.items():
        if not any(axes.images for axes in figure.axes):
            figure.savefig(folder / f"{name}.svg")


def timed(function, *arguments):
    """Seconds on the clock, and on the processor."""
    start = np.array([time.perf_counter(), time.process_time()])
    function(*arguments)
    return np.array([time.perf_counter(), time.process_time()]) - start


def compare(folder):
    tree, crowded = paper_sized(("study",)), paper_sized(("study", "control"))
    ours = timed(write_outputs, tree, folder / "study")
    write_outputs(crowded, folder / "crowded")
    sizes = [(folder / name / "report.html").stat().st_size / 1e6 for name in ("study", "crowded")]
    print(f"pftools: {ours[0]:.1f} s ({ours[1]:.1f} s of processor time)")
    print(f"{sizes[0]:.1f} MB; {sizes[1]:.1f} MB if every control has clusters too", flush=True)
    (theirs := folder / "nilearn").mkdir(exist_ok=True)
    brains = timed(nilearn_figures, *drawn_maps(tree), theirs)
    rest = timed(nilearn_viewers, *drawn_maps(tree), theirs)
    rest += timed(save_charts, plots.figures(tree), theirs)
    for name, seconds in (("the same plots", brains + rest), ("the brain figures alone", brains)):
        wall, processor = seconds / ours
        print(f"nilearn, {name}: {seconds[0]:.1f} s, {wall:.1f}× ({processor:.1f}× by processor)")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, help="write the reports and nilearn's figures here")
    pyplot.switch_backend("agg")
    warnings.simplefilter("ignore", UserWarning)  # nilearn's, on its colour bar's format
    with TemporaryDirectory() as scratch:
        compare(parser.parse_args().keep or Path(scratch))


if __name__ == "__main__":
    main()
