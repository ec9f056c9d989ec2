"""Provenance, and the report of a run that fails. The stages are real; the flow is left out."""

import hashlib
from contextlib import nullcontext
from types import SimpleNamespace

import pytest

import pftools
from pftools.report.overview import read_overview
from pftools.spaces import ParcelSpace
from pftools.store.nodes import write_tree
from pftools.store.stages import Cache
from tests.report.made_up import made_up_results

pytestmark = pytest.mark.slow

RESULTS = made_up_results(ParcelSpace(("A1", "TPJ")))
NODES = {name: node.to_dataset() for name, node in RESULTS.children.items()}
INPUTS = ("space", "subjects", "story")


def run_with(folder, *finished):

    cache, read = Cache(folder / "cache"), folder / "segments.tsv"
    read.write_text("onset")
    settings = RESULTS.attrs["study"] | {"kind": "perspective", "name": "x", "synthetic": False}
    study = SimpleNamespace(
        output=folder / "results", files_read=[read], model_dump=lambda mode: settings, texts=list
    )
    stages = [
        cache.stage(name, 1, []).ensure(lambda to, name=name: write_tree(to, {name: NODES[name]}))
        for name in finished
    ]
    run = SimpleNamespace(study=study, cache=cache, finished=stages, cached=[])
    run.timings, run.report_cached = dict.fromkeys(finished, 1.5), run.cached.append
    run.reporting = lambda title: nullcontext()
    return run


def publish_whole(run):
    from pftools_flows.publishing import publish_study

    nodes = {name: NODES[name] for name in INPUTS} | {
        "clusters": NODES["clusters"].isel(cluster=[])
    }
    publish_study(run, {"notes": []}, [], lambda folder, key: nodes)


def test_provenance_is_stored_and_other_timings_do_not_publish_again(tmp_path):
    publish_whole(run_with(tmp_path, "story"))
    again = run_with(tmp_path)
    publish_whole(again)

    record = pftools.open_results(tmp_path / "results").attrs["provenance"]
    checksum = f"sha256:{hashlib.sha256(b'onset').hexdigest()}"
    assert record["inputs"] == {str(tmp_path / "segments.tsv"): checksum}
    assert record["timings"] == [{"title": "story", "seconds": 1.5}]
    assert len(again.cached) == 1


def test_a_failed_run_reports_what_finished_and_spares_the_last_whole_result(tmp_path):
    from pftools_flows.publishing import publish_unfinished

    output = tmp_path / "results"
    assert publish_unfinished(run_with(tmp_path), MemoryError()) is None

    publish_unfinished(run_with(tmp_path, *INPUTS, "finetuning"), MemoryError("<b>no room"))
    page = (output / "report.html").read_text(encoding="utf-8")
    assert "did not finish" in page
    assert "MemoryError: &lt;b&gt;no room" in page
    assert "cheat 93.0%" in page
    with pytest.raises(pftools.InputError):
        pftools.open_results(output)

    publish_whole(run_with(tmp_path))
    assert not (output / "unfinished").exists()
    whole = {path: path.read_bytes() for path in output.rglob("*") if path.is_file()}
    assert b"did not finish" not in whole[output / "report.html"]

    report = publish_unfinished(run_with(tmp_path, *INPUTS, "isc", "distance"), OSError("gone"))
    assert report == str(output / "unfinished/report.html")
    assert {path: path.read_bytes() for path in whole} == whole
    assert any(
        "peak r 0.58 at TPJ" in line for line in read_overview(output / "unfinished").statements
    )
