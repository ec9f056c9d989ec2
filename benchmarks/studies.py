"""Made-up studies of any size, and the library calls that do the same work without a flow."""

from concurrent.futures import ThreadPoolExecutor

import h5py
import nibabel as nib
import numpy as np
import pandas as pd
import xarray as xr
import yaml

import pftools
from benchmarks.paper import noise
from pftools.compute.fanout import Execution
from pftools.compute.tasks import local_cores
from pftools.encoding.design import Scaling, delayed, resample
from pftools.encoding.scoring import score_predictions
from pftools.inputs.scans import read_scan
from pftools.perspective.advantage import advantage_node
from pftools.perspective.analyses import ANALYSES
from pftools.perspective.listeners import as_listeners
from pftools.perspective.quality import quality_node
from pftools.perspective.study import StudyTests
from pftools.simulate.decoding import tell
from pftools.simulate.texts import demo_story
from pftools_flows.study import kind_of, load_study

_LOCKED = 0.196  # of the voxels, as in the paper
_SEGMENTS = 179


def save(folder, study):
    (folder / "study.yaml").write_text(
        yaml.safe_dump({"output": "results"} | study, sort_keys=False)
    )


def plan_of(folder):
    study = load_study(folder / "study.yaml")
    return kind_of(study.kind).load("plan")(study)


def write_listeners(folder, groups, voxels, volumes):
    """Fewer than 1,000 voxels are parcels. Returns the study, but for its models."""
    story = (
        0.5 * noise(len(groups), voxels, volumes) * (np.arange(voxels) < _LOCKED * voxels)[:, None]
    )
    suffix, rows = ".npy" if voxels < 1000 else ".nii", []
    for number, group in enumerate(groups):
        rows.append((f"s{number:02}", group, path := f"s{number:02}{suffix}"))
        values = (1000 + 30 * (story + noise(number, voxels, volumes))).astype(np.int16)
        if suffix == ".npy":
            np.save(folder / path, values.T)
        else:
            grid = values.reshape(-1, 40, 25, volumes)
            nib.Nifti1Image(grid, np.diag([3, 3, 3, 1])).to_filename(folder / path)
    people = pd.DataFrame(rows, columns=["participant_id", "group", "path"])
    people.to_csv(folder / "people.csv", index=False)
    edges = np.linspace(0, 1.5 * volumes, _SEGMENTS + 1)
    segments = {
        "onset": edges[:-1],
        "offset": edges[1:],
        "text": np.resize(demo_story(), _SEGMENTS),
    }
    pd.DataFrame(segments).to_csv(folder / "segments.csv", index=False)
    return {
        "kind": "perspective",
        "bold": {"participants": "people.csv", "tr": 1.5, "lag": 0},
        "story": {"segments": "segments.csv"},
    }


def read_bold(plan):
    with ThreadPoolExecutor(local_cores()) as pool:
        values = list(pool.map(lambda scan: read_scan(scan, plan.space, plan.time), plan.scans))
    labels = {
        "subject": [scan.subject for scan in plan.scans],
        "group": ("subject", [scan.group for scan in plan.scans]),
        "time": plan.time,
    }
    return xr.DataArray(np.stack(values), labels, ("subject", "voxel", "time"))


def embed(plan, models):
    models = {"base": plan.study.models.base} | models
    return {name: pftools.embed_segments(model, plan.segments) for name, model in models.items()}


def perspective_kernels(plan, bold, embeddings):
    selected = as_listeners(bold[:, pftools.select_voxels(bold)["selected"].values])
    tests = StudyTests(plan.segments, embeddings, plan.groups, plan.study.controls)
    for analysis in ANALYSES.values():
        analysis.test(tests, selected, Execution())
    advantage_node(tests, selected, None, Execution())
    quality_node(selected)


def write_stories(folder, minutes, voxels):
    """One person hears three stories. Returns the study, but for its features."""
    rows = []
    for number, story in enumerate(("a", "b", "test")):
        words = tell(np.random.default_rng(number), 60 * minutes)
        words.to_csv(folder / f"{story}.csv", index=False)
        rate = np.histogram(words["onset"] + 4, np.arange(30 * minutes + 1) * 2)[0]
        with h5py.File(folder / f"{story}.h5", "w") as file:
            file["data"] = noise(number, len(rate), voxels) + 0.2 * rate[:, None].astype("f4")
        rows.append(("s1", story, f"{story}.h5", f"{story}.csv"))
    manifest = pd.DataFrame(rows, columns=["subject", "story", "responses", "words"])
    manifest.to_csv(folder / "manifest.csv", index=False)
    dataset = {"layout": "manifest", "path": "manifest.csv", "tr": 2, "test_stories": ["test"]}
    return {"kind": "encoding", "dataset": dataset}


def encoding_kernels(plan):
    (subject,), (space,) = plan.subjects, plan.study.features.values()
    rows = [
        resample(space.extract(r.story, space.layers, None), r.grid) for r in subject.recordings
    ]
    scaling = Scaling.fit(rows[:-1], space.components)
    *designs, test = (delayed(scaling.apply(each), [1, 2, 3, 4]) for each in rows)
    *responses, heard = (next(each.read_runs()).astype("f4") for each in subject.recordings)
    ridge = pftools.RidgeCV(chunk=40).fit(np.vstack(designs), np.vstack(responses))
    score_predictions(heard.T, {"model": ridge.predict(test).T}, {"test": len(test)})
