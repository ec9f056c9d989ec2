"""All that a study's output holds, and what its models compute."""

import hashlib
import json

import numpy as np
import pandas as pd

import pftools

SEARCH = {"beam": 2, "ratio": 0.001, "mass": 1.0}


def fingerprints(output):
    """Of every variable and coordinate of every stored tree."""
    return {
        f"{tree.parent.relative_to(output)}{node.path}:{name}": [list(values.dims), _digest(values)]
        for tree in sorted(output.rglob("results.zarr"))
        for node in pftools.open_results(tree).subtree
        for name, values in node.to_dataset().variables.items()
    }


def use_models(output):
    """Some numbers from each saved model."""
    found, text = {}, "the door opened and a dog ran in"
    for folder in sorted(output.glob("models/*")):
        if (folder / "config.json").exists():
            segments = pd.DataFrame({"text": [text]})
            found[folder.name] = pftools.embed_segments(folder, segments).values[0, :8]
    for folder in sorted(tree.parent for tree in output.glob("models/*/*/results.zarr")):
        name = f"{folder.parent.name}/{folder.name}"
        if folder.name == "decoder":
            decoder = pftools.load_decoder(folder)
            run = np.sin(np.arange(12)[:, None] * np.arange(1, decoder.size + 1))
            times = decoder.decode(run, **SEARCH)["time"]
            found[name] = np.append(times, decoder.evidence(run)[0])
        else:
            found[name] = pftools.load_encoding_model(folder).predict(text).values[:, :2].ravel()
    return {name: values.tolist() for name, values in found.items()}


def _digest(values):
    return hashlib.sha256(json.dumps(values.values.tolist()).encode()).hexdigest()[:12]
