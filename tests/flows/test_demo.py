"""The demo through the command line, Prefect and Dask, and what running it again does."""

import shutil
from types import SimpleNamespace

import nibabel as nib
import numpy as np
import pytest
import xarray as xr
from transformers import AutoModel

import pftools
from benchmarks.demo_recovery import score
from pftools.inputs.scans import read_scan
from pftools.simulate.listeners import effect_mask
from pftools.spaces import restore_space
from pftools.store.usage import BOOKS
from pftools_flows.perspective.study.planning import plan_study
from pftools_flows.study import load_study
from tests.manual import follow_tutorial

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def demo(tmp_path_factory, pftools_command):
    home = tmp_path_factory.mktemp("tutorial")
    (first, _, again, _), names = follow_tutorial("perspective", home, pftools_command)
    assert names["found"]
    printed = {"stdout": first.stdout, "stderr": first.stderr, "again": again.stdout}
    return SimpleNamespace(folder=home / "demo", results=names["results"], **printed)


def computed(stdout):
    """The stages that the terminal says were computed."""
    return {line.split(":")[0] for line in stdout.splitlines() if line.endswith(" s")}


def test_the_planted_regions_are_found(demo):
    results = demo.results
    space = restore_space(results["space"].to_dataset())
    clusters = results["clusters"].to_dataset().to_dataframe()
    outcome = score(space, results["isc"]["selected"].values, clusters)
    assert all(value for name, value in outcome.items() if name.startswith(("found", "selected")))
    assert sum(value for name, value in outcome.items() if "cluster" in name) <= 2
    assert results["finetuning"]["learned"].all()
    assert results["ratings"]["p"][0] < 0.05 < results["ratings"]["p"][1]


def test_the_flow_gives_the_library_s_numbers(demo):
    plan = plan_study(load_study(demo.folder / "study.yaml"))
    selected = demo.results["isc"]["selected"].values
    coords = {
        "subject": [scan.subject for scan in plan.scans],
        "group": ("subject", [scan.group for scan in plan.scans]),
        "time": plan.time,
    }
    values = [read_scan(scan, plan.space, plan.time)[selected] for scan in plan.scans]
    bold = xr.DataArray(values, coords, ("subject", "voxel", "time"))
    models = demo.folder / "results" / "models"
    embeddings = {
        g: pftools.embed_segments(models / m, plan.segments) for g, m in plan.groups.items()
    }
    distance = pftools.model_distance(*pftools.reduce_embeddings(embeddings, 16).values())
    expected = pftools.distance_correlation(bold, plan.segments, distance)
    stored = demo.results["distance"].isel(pair=0)
    np.testing.assert_allclose(stored["r"][selected], expected["r"], atol=1e-4)
    np.testing.assert_allclose(stored["p_fwer"][selected], expected["p_fwer"], atol=2e-3)
    assert stored["r"][~selected].isnull().all()


def test_the_outputs_open_with_their_own_libraries(demo):
    output = demo.folder / "results"
    assert AutoModel.from_pretrained(output / "models" / "haunting").config.hidden_size == 384
    image = nib.load(next(output.glob("maps/pair-haunting*distance_stat-r_statmap.nii.gz")))
    space = restore_space(demo.results["space"].to_dataset())
    assert effect_mask(space, "divergence")[np.nanargmax(image.get_fdata()[space.mask])]
    assert "ynthetic" in (output / "report.html").read_text()


def test_the_terminal_shows_stages_and_findings_and_no_logs(demo):
    assert demo.stderr == ""
    assert "Findings (synthetic data)" in demo.stdout
    assert str(demo.folder / "results" / "report.html") in demo.stdout


def test_a_second_run_computes_nothing(demo, pftools_command):
    def files():
        found = (path for path in demo.folder.rglob("*.json") if BOOKS not in path.parts)
        return {path: path.stat().st_mtime_ns for path in found}

    before = files()
    again = pftools_command("run", demo.folder / "study.yaml")
    assert again.stdout.count(": cached") >= 12
    assert computed(again.stdout) == set()
    assert files() == before


def test_another_seed_repeats_the_statistics_and_reads_no_scan_again(demo):
    stages = computed(demo.again)
    assert {"Select voxels by ISC", "Distance", "Ratings"} <= stages
    assert not [name for name in stages if name.startswith(("Fine", "Score", "Read"))]
    both = demo.results, pftools.open_results(demo.folder / "again")
    first, second = (each["ratings"].isel(pair=0) for each in both)
    np.testing.assert_allclose(first["r"], second["r"], atol=1e-6)
    assert not np.allclose(first["null_r"], second["null_r"])


def test_the_report_is_rebuilt_from_the_results_alone(demo, pftools_command, tmp_path):
    shutil.copytree(demo.folder / "results" / "results.zarr", tmp_path / "results.zarr")
    assert pftools_command("report", tmp_path).returncode == 0
    for name in ("report.html", "tables/clusters.tsv"):
        assert (tmp_path / name).read_text() == (demo.folder / "results" / name).read_text()
