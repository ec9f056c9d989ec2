"""The report in Chromium: what it logs and fetches, and what its viewer reads out."""

import re
import shutil
from types import SimpleNamespace

import numpy as np
import pytest

from pftools.inputs.scans.hemispheres import find_mesh
from pftools.report.publish import write_outputs
from pftools.spaces import GrayordinateSpace, ParcelSpace
from tests.inputs.made_up import brain_models, save_mesh
from tests.report.made_up import PEAK, Size, brain, made_up_results

pytestmark = pytest.mark.slow

HOSTILE = "</script><img src=x onerror=alert(1)>"
ONLY_DISTANCE = ("group_encoding", "classification", "contrast", "ratings", "advantage", "quality")


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH")
    quiet = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=quiet)


@pytest.fixture
def visit(browser, tmp_path):
    """Open the results' report; at the end nothing may have been logged or fetched."""
    trouble = []

    def open_report(results, **device):
        write_outputs(results, tmp_path)
        url, page = (tmp_path / "report.html").as_uri(), browser.new_page(**device)
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda what: trouble.append(str(what)))
        page.on("request", lambda each: each.url == url or trouble.append(each.url))
        page.goto(url)
        viewer = page.locator(".viewer.ready")
        viewer.wait_for()
        assert page.evaluate("[...document.images].every((image) => image.naturalWidth > 0)")
        assert page.evaluate("document.documentElement.scrollWidth") == page.viewport_size["width"]
        return SimpleNamespace(page=page, viewer=viewer, read=viewer.locator("output").inner_text)

    yield open_report
    assert trouble == []


def place(readout):
    return [float(mm) for mm in re.match(r"\((.*?)\) mm", readout)[1].split(",")]


def stored_reading(results, voxel):
    own = results["distance"].isel(pair=0, voxel=voxel)
    return f"r = {own['r'].item():.3f} · corrected p = {own['p_fwer'].item():.3g}"


@pytest.mark.parametrize("left_handed", [False, True])
def test_the_viewer_moves_through_a_volume_and_reads_the_stores_values(visit, left_handed):
    space = brain(left_handed)
    without = ONLY_DISTANCE if left_handed else ()
    results = made_up_results(space, text=HOSTILE, without=without)
    report = visit(results)
    axial = report.viewer.locator("canvas").nth(2)

    def assert_at(world):
        (voxel,) = np.flatnonzero((space.coordinates == world).all(axis=1))
        assert place(report.read()) == list(world)
        assert report.read().endswith(stored_reading(results, voxel))

    report.viewer.get_by_label("Map").select_option("Distance, cheat vs para")
    assert_at(PEAK)
    before = axial.evaluate("(canvas) => canvas.toDataURL()")
    axial.press("ArrowRight")
    axial.press("ArrowUp")
    assert_at(np.add(PEAK, (8, 8, 0)))
    assert axial.evaluate("(canvas) => canvas.toDataURL()") != before
    box = axial.bounding_box()
    axial.click(position={"x": box["width"] * (76 - 24) / 152, "y": box["height"] * 118 / 188})
    assert_at((-24, -40, 8))
    axial.click(position={"x": box["width"] * 0.82, "y": box["height"] / 2})
    assert report.read() == "(48, -16, 8) mm · not analysed"
    report.viewer.get_by_role("button").click()
    assert_at(PEAK)

    assert report.page.locator(".passage span").first.inner_text() == HOSTILE
    (row,) = results["clusters"].to_dataset().to_dataframe().query("analysis == 'distance'").iloc
    cells = report.page.locator("section:has(h2:text-is('Distance')) tbody td").all_inner_texts()
    assert cells[1::3] == [f"{row['voxels']}", f"{row['peak']:.2f}"]


def test_cortex_and_subcortex_answer_to_touch_on_a_phone(visit, tmp_path):
    path = save_mesh(tmp_path / "mesh", 60)
    space = GrayordinateSpace(brain_models(60, (2, 2, 2)), find_mesh(path, path, [60, 60])[0])
    results = made_up_results(space, without=ONLY_DISTANCE, size=Size(reach=500))
    report = visit(results, viewport={"width": 390, "height": 800}, has_touch=True, is_mobile=True)

    report.viewer.get_by_label("Map").select_option("Distance, cheat vs para")
    # The left and the right cortex from the side; then the left thalamus, in the coronal slice.
    for panel, side, x, y in ((0, -1, 0.5, 0.5), (3, 1, 0.5, 0.5), (5, -1, 56 / 152, 82 / 158)):
        box = (canvas := report.viewer.locator("canvas").nth(panel)).bounding_box()
        canvas.tap(position={"x": x * box["width"], "y": y * box["height"]})
        voxel = np.abs(space.coordinates - place(report.read())).sum(axis=1).argmin()
        assert np.sign(space.coordinates[voxel, 0]) == side
        assert space.axis.volume_mask[voxel] == (panel == 5)
        assert report.read().endswith(stored_reading(results, voxel))


def test_regions_are_listed_by_rank_with_their_names_as_text(visit):
    names = ("A1", HOSTILE, "V1", "M1")
    results = made_up_results(ParcelSpace(names), models=(HOSTILE, "b"), without=ONLY_DISTANCE)
    report = visit(results)

    first, second = np.argsort(-results["distance/r"].values[0])[:2]
    assert report.read() == f"{HOSTILE} · {stored_reading(results, first)}"
    report.viewer.get_by_role("listbox").press("ArrowDown")
    assert report.read() == f"{names[second]} · {stored_reading(results, second)}"
