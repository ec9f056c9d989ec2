import matplotlib
import matplotlib as mpl
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib import pyplot
from matplotlib.figure import Figure
from nilearn.datasets import load_fsaverage
from nilearn.surface import vol_to_surf

from pftools import InputError, plots
from pftools.perspective.lags import cross_correlation
from pftools.report.page import picture
from pftools.report.plots.brains import plot_volume
from pftools.report.plots.charts import plot_null
from pftools.report.plots.cortex import on_template_cortex
from pftools.report.plots.slices import Slicer
from pftools.report.plots.style import COLOUR_MAP, SIGNED_COLOUR_MAP, house_style
from pftools.report.reading import critical_value
from pftools.spaces import VolumeSpace
from tests.report.made_up import PEAK, brain, made_up_results


@given(st.lists(st.integers(0, 9), min_size=1, max_size=60), st.sampled_from([0.05, 0.1, 0.5]))
def test_the_threshold_drawn_agrees_with_the_p_value(null, alpha):
    null = np.array(null)
    for observed in np.arange(-1, 11, 0.5):
        p = (1 + (null >= observed).sum()) / (1 + null.size)
        assert (observed > critical_value(null, alpha)) == (p < alpha)


def test_two_nulls_share_the_stricter_threshold():
    nulls = {"phases": np.arange(99.0), "labels": np.arange(99.0) + 10}

    (axes,) = plot_null(nulls, 120.0, 0.05, "r").axes

    assert [line.get_xdata()[0] for line in axes.lines] == [105, 120]


def test_a_series_that_follows_peaks_at_a_positive_lag():
    series = np.random.default_rng(0).normal(size=80)
    by_lag = cross_correlation(series, np.roll(series, 3)).to_series()
    assert (by_lag.idxmax(), by_lag.max()) == (3, pytest.approx(1))


def coloured(figure):
    """By panel: the mean column of its coloured pixels, as a share of its width."""
    panels = {axes.get_label(): axes.images[0].get_array() for axes in figure.axes if axes.images}
    found = {name: np.nonzero(np.ptp(pixels, axis=2))[1] for name, pixels in panels.items()}
    return {name: at.mean() / panels[name].shape[1] for name, at in found.items() if at.size}


@pytest.mark.parametrize("left_handed", [False, True])
def test_a_left_blob_is_drawn_on_the_left_and_no_state_leaks(left_handed):
    space = brain(left_handed)
    away = np.linalg.norm(space.coordinates - PEAK, axis=1)
    settings, figures = dict.copy(mpl.rcParams), pyplot.get_fignums()

    figure = plot_volume(away - 20, away < 10, space, "adjusted R²")

    across = coloured(figure)
    assert set(across) == {"left, lateral", "x = -48", "y = -24", "z = 8"}
    assert across["y = -24"] == across["z = 8"] == pytest.approx((76 - 48) / 152, abs=0.01)
    assert figure.axes[-1].get_xlabel() == "adjusted R²"
    assert pyplot.get_fignums() == figures
    assert dict.copy(mpl.rcParams) | {"backend": ""} == settings | {"backend": ""}


@pytest.mark.filterwarnings("ignore:Mean of empty slice")  # nilearn, beside the mask
def test_the_projection_on_the_cortex_agrees_with_nilearns():
    space = brain(left_handed=True, step=4)
    values = space.coordinates @ (1, 2, 3) + 1000
    ours = on_template_cortex(Slicer.of(space), values)[:10_242]
    image = space.to_image(values)
    theirs = vol_to_surf(image, load_fsaverage()["pial"].parts["left"], radius=0.0)
    both = np.isfinite(ours + theirs)
    assert both.mean() > 0.7
    assert np.abs(ours - theirs)[both].mean() < 8  # a voxel's step is 4 to 12


def test_a_persons_own_volume_is_never_drawn_on_a_template():
    space = brain(xform_code=1)
    figure = plot_volume(np.ones(space.size), np.arange(space.size) == 1500, space, "r")
    panels = [axes for axes in figure.axes if axes.images]
    assert [axes.get_label()[0] for axes in panels] == ["x", "y", "z"]
    assert len(np.unique(panels[2].images[0].get_array().reshape(-1, 3), axis=0)) == 3


@pytest.mark.parametrize(("name", "halves"), [(COLOUR_MAP, 1), (SIGNED_COLOUR_MAP, 2)])
def test_lightness_changes_evenly_along_the_colour_maps(name, halves):
    linear = ((mpl.colormaps[name](np.linspace(0, 1, 64))[:, :3] + 0.055) / 1.055) ** 2.4
    for lightness in np.split(np.cbrt(linear @ (0.2126, 0.7152, 0.0722)), halves):
        assert abs(np.corrcoef(lightness, np.arange(len(lightness)))[0, 1]) > 0.98


def test_the_library_gives_the_reports_plots_and_says_what_is_missing():
    results = made_up_results(brain(), without=("ratings", "advantage"))
    own = results["distance"].isel(pair=0)

    drawn = plots.brain_map(results, own["r"], own["p_fwer"] < 0.05)
    null = plots.null_distribution(results, "contrast")

    assert drawn.axes[-1].get_xlabel() == "r"
    assert null.axes[0].lines[-1].get_xdata()[0] == results["contrast/t"].max()
    series = plots.model_distance(results).axes[0].lines[0].get_ydata()
    np.testing.assert_array_equal(series, own["model_distance"])
    bars = [bar.get_height() for bar in plots.data_quality(results).axes[0].patches]
    np.testing.assert_array_equal(bars, results["quality/isc"])
    to_first = [bar.get_height() for bar in plots.assignments(results).axes[0].containers[0]]
    assert to_first[1:] == [100] * 5 + [0] * 6
    by_lag = plots.regional_series(results).axes[1].lines[-1].get_ydata()
    np.testing.assert_array_equal(by_lag, results["regional/cross_correlation"][0])
    for call, message in [
        (lambda: plots.ratings(results), "no 'ratings'"),
        (lambda: plots.null_distribution(results, "distance", "a vs b"), "cheat vs para"),
        (lambda: plots.brain_map(results, results["distance/r"]), "Select one map"),
    ]:
        with pytest.raises(InputError, match=message):
            call()


@pytest.mark.parametrize("shape", [(6, 5, 4), (6, 5, 1)])
def test_an_oblique_scan_with_an_infinite_value_is_drawn_in_slices(shape):
    affine = np.diag([3.0, 3.0, 3.0, 1.0])
    affine[0, 1], affine[1, 0] = 0.3, -0.3
    space = VolumeSpace(np.ones(shape, bool), affine, xform_code=1)
    values = np.arange(space.size, dtype=float)
    values[14] = np.inf

    figure = plot_volume(values, values > 10, space, "t")

    assert figure.axes[-1].get_xlim() == (11, space.size - 1)
    assert picture(figure, "").source.startswith("data:image/webp")


def test_a_users_matplotlib_settings_change_no_figure():
    def drawn():
        with house_style():
            figure = Figure((2, 2))
            figure.subplots().imshow(np.eye(2))
        return picture(figure, "").file

    usual = drawn()
    with matplotlib.rc_context({"savefig.bbox": "tight", "image.origin": "lower"}):
        assert drawn() == usual
