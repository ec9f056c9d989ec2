import matplotlib as mpl
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib import pyplot

from pftools.report.page import picture
from pftools.report.plots.brains import plot_volume
from pftools.report.plots.charts import cross_correlation, plot_null
from pftools.report.reading import critical_value
from pftools.spaces import VolumeSpace
from tests.report.made_up import PEAK, brain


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
    by_lag = cross_correlation(series, np.roll(series, 3))
    assert (by_lag.idxmax(), by_lag.max()) == (3, pytest.approx(1))


@pytest.mark.parametrize("left_handed", [False, True])
def test_a_left_blob_is_drawn_on_the_left_and_no_state_leaks(left_handed):
    space = brain(left_handed)
    shown = np.linalg.norm(space.coordinates - PEAK, axis=1) < 10
    settings, figures = dict.copy(mpl.rcParams), pyplot.get_fignums()

    figure = plot_volume(np.full(space.size, -0.2), shown, space, "adjusted R²")

    left, above, right = (axes.images[0] for axes in figure.axes if axes.images)
    assert (left.get_array().count(), right.get_array().count()) == (5, 0)
    edges = above.get_extent()[:2]
    columns = np.nonzero(above.get_array().count(axis=0))[0].mean() + 0.5
    x = np.interp(columns, (0, above.get_array().shape[1]), edges)
    assert x == pytest.approx(PEAK[0], abs=4)  # half a voxel
    assert figure.axes[-1].get_xlabel() == "adjusted R²"
    assert pyplot.get_fignums() == figures
    assert dict.copy(mpl.rcParams) | {"backend": ""} == settings | {"backend": ""}


@pytest.mark.filterwarnings("ignore:Attempting to set identical")  # nilearn, on a single slice
@pytest.mark.parametrize("shape", [(6, 5, 4), (6, 5, 1)])
def test_an_oblique_scan_with_an_infinite_value_is_drawn_in_slices(shape):
    affine = np.diag([3.0, 3.0, 3.0, 1.0])
    affine[0, 1], affine[1, 0] = 0.3, -0.3
    space = VolumeSpace(np.ones(shape, bool), affine, xform_code=1)
    values = np.arange(space.size, dtype=float)
    values[14] = np.inf

    figure = plot_volume(values, values > 10, space, "t")

    assert figure.axes[-1].get_xlim() == (11, space.size - 1)
    assert picture(figure, "").source.startswith("data:image/png")
