"""Studies that run in seconds."""

import nibabel as nib
import numpy as np
import pandas as pd
import yaml

import pftools
from pftools.simulate.encoding import write_lebel_dataset

NAME = "Tiny <b>study</b> *one*"


def save_model(folder, seed, width=32):
    import torch
    from transformers import AutoConfig, AutoModel, AutoTokenizer

    from pftools.simulate.texts import DEMO_MODEL

    tokenizer = AutoTokenizer.from_pretrained(DEMO_MODEL)
    sizes = {"num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 32}
    torch.manual_seed(seed)
    config = AutoConfig.for_model("bert", vocab_size=len(tokenizer), hidden_size=width, **sizes)
    AutoModel.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)


def encoding_study(folder):
    """Needs no language model."""
    write_lebel_dataset(folder / "data", {"a": 60, "b": 60, "c": 60, "t": 120}, units=3, voxels=200)
    study = {
        "kind": "encoding",
        "name": folder.name,
        "output": "results",
        "dataset": {"layout": "lebel", "root": "data", "test_stories": ["t"]},
        "features": {"planted": {"type": "array", "path": "data/features"}},
    }
    return _write(folder, study)


def perspective_study(folder):
    """Two fine-tuned models, and volumes in which a cube follows the base model."""
    from pftools.simulate.demo import demo_segments
    from pftools.simulate.texts import demo_corpus

    random, segments = np.random.default_rng(0), demo_segments()[:60]
    segments.to_csv(folder / "segments.tsv", sep="\t", index=False)
    demo_corpus().to_csv(folder / "corpus.csv", index=False)
    save_model(folder / "tiny", 0)
    embedding = pftools.embed_segments(folder / "tiny", segments)
    followed = pftools.reduce_embeddings({"base": embedding}, 2)["base"].values[:, 0]
    time = np.arange(0.75, segments["offset"].max(), 1.5)
    response = followed[np.searchsorted(segments["onset"], time) - 1] / followed.std()
    affine = nib.affines.from_matvec(4 * np.eye(3), [36, -40, -8])
    rows = [(f"s{n}", group, f"s{n}.nii") for n, group in enumerate("xxxxyyyy")]
    for *_, path in rows:
        values = random.normal(100, 1, (8, 8, 8, len(time))).astype("f4")
        values[2:6, 2:6, 2:6] += response
        image = nib.Nifti1Image(values, affine)
        image.header.set_zooms((4, 4, 4, 1.5))
        image.header.set_xyzt_units("mm", "sec")
        image.header.set_sform(affine, "mni")
        image.to_filename(folder / path)
    nib.Nifti1Image(np.ones((8, 8, 8), "u1"), affine).to_filename(folder / "mask.nii")
    people = pd.DataFrame(rows, columns=["participant_id", "group", "path"])
    people.to_csv(folder / "people.csv", index=False)
    task = {"corpus": "corpus.csv", "negative": "other", "max_per_label": 14}
    variants = {"ghost": task | {"positive": "haunting"}, "thief": task | {"positive": "burglary"}}
    training = {"trained_layers": 1, "max_epochs": 2}
    study = {
        "kind": "perspective",
        "name": NAME,
        "output": "results",
        "bold": {"participants": "people.csv", "mask": "mask.nii", "lag": 0},
        "story": {"segments": "segments.tsv"},
        "models": {"base": "./tiny", "components": 4, "training": training, "variants": variants},
        "groups": {"x": "ghost", "y": "thief"},
        "statistics": {"permutations": 199, "max_selection_permutations": 999},
    }
    return _write(folder, study)


def _write(folder, study):
    (folder / "study.yaml").write_text(yaml.safe_dump(study | {"synthetic": True}, sort_keys=False))
    return folder / "study.yaml"
