"""The demo through the command line, Prefect and Dask, and what running it again does."""

import contextlib
import shutil
import time
from types import SimpleNamespace

import httpx
import nibabel as nib
import numpy as np
import psutil
import pytest
import xarray as xr
from transformers import AutoModel

import pftools
from benchmarks.demo_recovery import score
from pftools.inputs.scans import read_scan
from pftools.simulate.listeners import effect_mask
from pftools.spaces import restore_space
from pftools_flows.study import load_study, plan_study

HOSTILE = {"Origin": "http://page.example", "Access-Control-Request-Method": "POST"}


def watch(process):
    """All that a run starts and listens on, and what its Prefect server tells a web page."""
    children, listening, answers = set(), set(), {}
    while process.poll() is None:
        with contextlib.suppress(psutil.Error, httpx.TransportError):
            parent = psutil.Process(process.pid)
            children.update(parent.children(recursive=True))
            for member in (parent, *parent.children(recursive=True)):
                addresses = [c.laddr for c in member.net_connections() if c.status == "LISTEN"]
                listening.update(addresses)
                if addresses and "uvicorn" in member.cmdline() and not answers:
                    url = f"http://127.0.0.1:{addresses[0].port}/api/flows/filter"
                    with httpx.Client(headers=HOSTILE, trust_env=False) as page:
                        answers = {"post": page.post(url), "preflight": page.options(url)}
        time.sleep(1)
    return {"children": children, "listening": listening, "answers": answers}


@pytest.fixture(scope="module")
def demo(tmp_path_factory, start_pftools):
    folder = tmp_path_factory.mktemp("demo")
    # Nothing listens on this port: a run that used the user's own Prefect settings would fail.
    process = start_pftools("demo", folder, PREFECT_API_URL="http://127.0.0.1:9/api")
    seen = watch(process)
    stdout, stderr = process.communicate()
    assert process.returncode == 0, stderr
    results = pftools.open_results(folder / "results")
    return SimpleNamespace(folder=folder, results=results, stdout=stdout, stderr=stderr, **seen)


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
    at_peak = np.corrcoef(stored["peak_distance"], stored["model_distance"])[0, 1]
    assert at_peak == pytest.approx(stored["r"].max().item(), abs=1e-4)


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


def test_what_a_run_starts_is_private_and_ends_with_it(demo):
    assert len(demo.listening) >= 3
    assert {address.ip for address in demo.listening} == {"127.0.0.1"}
    assert demo.answers["post"].status_code in (401, 403)
    assert "access-control-allow-origin" not in demo.answers["preflight"].headers
    assert len(demo.children) >= 2
    _, alive = psutil.wait_procs(demo.children, timeout=5)
    assert [child for child in alive if child.status() != psutil.STATUS_ZOMBIE] == []


def test_a_second_run_computes_nothing(demo, pftools_command):
    def files():
        return {path: path.stat().st_mtime_ns for path in demo.folder.rglob("*.json")}

    before = files()
    again = pftools_command("run", demo.folder / "study.yaml")
    assert again.stdout.count(": cached") >= 12
    assert computed(again.stdout) == set()
    assert files() == before


def test_another_seed_repeats_the_statistics_but_not_the_training(demo, pftools_command):
    study = (demo.folder / "study.yaml").read_text()
    study = study.replace("permutations: 1000, seed: 0", "permutations: 1000, seed: 1")
    study = study.replace("output: results", "output: reseeded\ncache: results/cache")
    (demo.folder / "reseeded.yaml").write_text(study)
    stages = computed(pftools_command("run", demo.folder / "reseeded.yaml").stdout)
    assert {"Select voxels by ISC", "Distance", "Ratings"} <= stages
    assert not [name for name in stages if name.startswith(("Fine", "Embed", "Score", "Read"))]
    first, second = (
        demo.results["ratings"],
        pftools.open_results(demo.folder / "reseeded")["ratings"],
    )
    np.testing.assert_array_equal(first["r"], second["r"])
    assert not np.allclose(first["null_r"], second["null_r"])


def test_the_report_is_rebuilt_from_the_results_alone(demo, pftools_command, tmp_path):
    shutil.copytree(demo.folder / "results" / "results.zarr", tmp_path / "results.zarr")
    assert pftools_command("report", tmp_path).returncode == 0
    for name in ("report.html", "tables/clusters.tsv"):
        assert (tmp_path / name).read_text() == (demo.folder / "results" / name).read_text()
