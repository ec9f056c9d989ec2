"""Keep a small output of each kind of study, in the current storage format.

python -m tests.formats.write FOLDER. Run it once for each new format, and never rewrite an old one.
FOLDER is a new one with a neutral name, which the results will mention.
"""

import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from pftools.encoding.features.language import Language
from pftools.simulate.decoding import Scene, simulate_person
from pftools.simulate.decoding_demo import STUDY
from pftools_schema import FORMAT_VERSION
from tests.decoding.conftest import save_tiny_model
from tests.encoding.bids_tree import BIDS, write_tree
from tests.flows.tiny import perspective_study, save_model, save_study
from tests.formats.reading import SEARCH, fingerprints, use_models


def perspective(folder):
    file = perspective_study(folder)
    ratings = np.random.default_rng(0).integers(1, 6, (60, 2))
    pd.DataFrame(ratings, columns=["r1", "r2"]).to_csv(folder / "ratings.csv", index=False)
    study = yaml.safe_load(file.read_text()) | {"controls": [["ghost", "base"]]}
    study["story"]["ratings"] = "ratings.csv"
    study["models"] |= {
        "component_sweep": [3],
        "search": {"trials": 2, "window": [32], "overlap": [0]},
    }
    return study


def encoding(folder):
    write_tree(folder)
    atlas = {"path": "ds/{subject}_dseg.nii", "labels": "ds/dseg.tsv"}
    return {
        "kind": "encoding",
        "dataset": BIDS | {"test_stories": "d", "high_pass": 0.01, "atlas": atlas},
        "features": {"rate": {"type": "word_rate"}, "position": {"type": "position"}},
        "joint": {"both": ["rate", "position"]},
        "statistics": {"permutations": 99},
    }


def questions(folder):
    study = encoding(folder)
    save_model(folder / "student", 0)
    texts = [f"{story}{number}" for story in "ab" for number in range(40)]
    answers = {"text": texts, "Is it odd?": np.arange(80) % 2, "Is it early?": np.arange(80) < 40}
    pd.DataFrame(answers).astype({"Is it early?": int}).to_csv(folder / "answers.csv", index=False)
    distillation = {"student": "./student", "trained_layers": 1, "max_epochs": 1}
    asked = {"answers": "answers.csv", "span": 1, "distil": True, "distillation": distillation}
    features = {"asked": {"type": "questions", "select": {"components": 3}} | asked}
    return study | {"features": features, "joint": {}}


def decoding(folder):
    save_tiny_model(folder / "model", "gpt2", initializer_range=0.02)
    scenes = {f"story{number}": Scene(60 if number < 9 else 50) for number in range(6, 10)}
    simulate_person(
        folder, Language(model=str(folder / "model"), layer=[1], context=8), scenes=scenes
    )
    tuned = {
        "model": "./model",
        "layer": 1,
        "context": 8,
        "components": 8,
        "finetune": {"epochs": 1},
    }
    return STUDY | {
        "experiments": None,
        "language_model": tuned,
        "training": {"voxels": 60},
        "search": SEARCH,
        "evaluation": {"nulls": 2, "bertscore_model": None},
    }


def keep(output, archive):
    """Without what `pftools report` makes anew, and with what a later release must find."""
    shutil.rmtree(output / "cache")
    for derived in ("maps", "tables", "figures", ".pftools"):
        shutil.rmtree(output / derived, ignore_errors=True)
    (output / "report.html").unlink()
    expected = {"stored": fingerprints(output), "computed": use_models(output)}
    with zipfile.ZipFile(archive, "x", zipfile.ZIP_LZMA) as kept:
        kept.writestr("expected.json", json.dumps(expected))
        for file in sorted(filter(Path.is_file, output.rglob("*"))):
            kept.write(file, file.relative_to(output.parent))


if __name__ == "__main__":
    home = Path(__file__).parent / str(FORMAT_VERSION)
    home.mkdir(exist_ok=True)
    for write in (perspective, encoding, questions, decoding):
        if not (archive := home / f"{write.__name__}.zip").exists():
            (folder := Path(sys.argv[1], write.__name__)).mkdir(parents=True)
            file = save_study(folder, write(folder) | {"output": "results"})
            subprocess.run([sys.executable, "-m", "pftools_flows", "run", file], check=True)
            keep(folder / "results", archive)
