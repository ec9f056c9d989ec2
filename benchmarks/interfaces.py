"""Each kind of study as library calls, as a command and as a deployment, at three sizes.

python -m benchmarks.interfaces [KIND...] [--sizes 0 1 2]

Every figure is a new process with an empty cache. The library writes no report and stores nothing.
A deployment is timed from the request to the run's end, with `pftools serve` already up.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd

import pftools
from benchmarks import studies
from benchmarks.overhead import PFTOOLS, cost, isolated
from benchmarks.timing import seconds
from pftools.simulate.texts import DEMO_MODEL, DEMO_TRAINING, PERSPECTIVES, demo_corpus
from tests.flows.api import Api

GPT2 = {"model": "distilbert/distilgpt2", "layer": 3, "components": 64}
SEARCH = {"beam": 10}


def perspective(folder, size):
    voxels, posts = ((40, 10), (6000, 20), (60_000, 200))[size]
    study = studies.write_listeners(folder, "a" * 7 + "b" * 31, voxels, 437)
    pd.concat(map(demo_corpus, range(5))).to_csv(folder / "corpus.csv", index=False)
    task = {"corpus": "corpus.csv", "negative": "other", "max_per_label": posts}
    variants = {name: task | {"positive": name} for name in PERSPECTIVES}
    models = {"base": DEMO_MODEL, "training": DEMO_TRAINING, "variants": variants}
    studies.save(
        folder, study | {"models": models, "groups": dict(zip("ab", variants, strict=True))}
    )
    return f"7 + 31 subjects, 437 volumes, {voxels:,} voxels, {posts} posts a label"


def perspective_calls(folder, plan):
    from pftools.language.finetune import finetune, score_tasks

    options, frozen = plan.study.models, {"frozen_cache": folder / "results" / "frozen"}
    models = {name: folder / "results" / name for name in plan.tasks}
    for name, documents in plan.tasks.items():
        finetune(options.base, documents, options.training, models[name], **frozen)
    score_tasks(models, plan.tasks, options.base, **frozen)
    studies.perspective_kernels(plan, studies.read_bold(plan), studies.embed(plan, models))


def encoding(folder, size):
    minutes, voxels = ((2, 40), (40, 8000), (40, 80_000))[size]
    features = {"gpt2": {"type": "language"} | GPT2}
    studies.save(folder, studies.write_stories(folder, minutes, voxels) | {"features": features})
    return f"3 stories of {minutes} min, {voxels:,} voxels"


def questions(folder, size):
    minutes, voxels, span = ((2, 40, 1), (4, 10_000, 10), (40, 10_000, 10))[size]
    asked = {"model": "google/flan-t5-small", "questions": "Is this about a ghost?", "span": span}
    features = {"asked": {"type": "questions", "distil": False} | asked}
    studies.save(folder, studies.write_stories(folder, minutes, voxels) | {"features": features})
    return f"one question, 3 stories of {minutes} min, {voxels:,} voxels"


def decoding(folder, size):
    """With a saved decoder, which is trained at the first call."""
    trained, volumes = folder.parent / "trained", (10, 30, 300)[size]
    if not trained.exists():
        trained.mkdir()
        study = studies.write_stories(trained, 10, 1000) | {"kind": "decoding"}
        study["dataset"] |= {"exclude": study["dataset"].pop("test_stories")}
        np.save(trained / "run.npy", studies.noise(9, 10, 1000))
        runs = [{"subject": "s1", "responses": "run.npy"}]
        studies.save(trained, study | {"language_model": GPT2, "runs": runs, "search": SEARCH})
        cost([*PFTOOLS, "run", trained / "study.yaml"], isolated(folder.parent))
    np.save(folder / "run.npy", studies.noise(10, volumes, 1000))
    runs = [{"subject": "s1", "responses": "run.npy"}]
    saved = {"kind": "decoding", "decoder": str(trained / "results")}
    studies.save(folder, saved | {"runs": runs, "search": SEARCH})
    return f"beam 10, a run of {2 * volumes} s"


def library_calls(folder):
    plan = studies.plan_of(folder)
    if plan.study.kind == "perspective":
        perspective_calls(folder, plan)
    elif plan.study.kind == "encoding":
        studies.encoding_kernels(plan)
    else:
        decoder = pftools.load_decoder(plan.study.decoder / "models/s1/decoder")
        decoder.decode(np.load(folder / "run.npy"), **SEARCH)


@contextmanager
def serving(file, home):
    """Yields a call that runs the study once. Each run reads the file anew."""
    command = [sys.executable, *PFTOOLS, "serve", file, "--port", "0"]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    with subprocess.Popen(command, env=isolated(home), **options) as served:
        try:
            url = served.stdout.readline().split()[-1]
            next(line for line in served.stdout if "Serving" in line)
            api = Api(url, (home / "prefect" / "password").read_text())
            deployment = max(api.post("deployments/filter"), key=lambda each: each["updated"])

            def run():
                ended = api.ended(api.post(f"deployments/{deployment['id']}/create_flow_run"))
                assert ended["state_type"] == "COMPLETED", ended["state"]

            yield run
        finally:
            served.terminate()


def measure(write, sizes, home):
    folder, rows = home / write.__name__, {}

    def afresh(size):
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        return write(folder, size)

    afresh(0)
    with serving(folder / "study.yaml", home) as run:
        for size in sizes:
            rows[size] = {"Input": afresh(size), "Deployment": seconds(run)}
    for size, row in rows.items():
        afresh(size)
        row["Command"] = cost([*PFTOOLS, "run", folder / "study.yaml"], isolated(home))[0]
        shutil.rmtree(folder / "results")
        row["Library"] = cost(["-m", __spec__.name, "--library", folder], isolated(home))[0]
    return pd.DataFrame(rows.values())[["Input", "Library", "Command", "Deployment"]]


def main():
    kinds = {write.__name__: write for write in (perspective, encoding, questions, decoding)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", help="any of " + ", ".join(kinds))
    parser.add_argument("--sizes", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--library", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.library:
        return library_calls(options.library)
    print("| Study | Input | Library | Command | Deployment |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as home:
        for kind in options.kinds or kinds:
            for described, *spans in measure(kinds[kind], options.sizes, Path(home)).values:
                cells = [kind, described, *(f"{span:.0f} s" for span in spans)]
                print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
