"""Studies that run in seconds."""

import re

import nibabel as nib
import numpy as np
import pandas as pd
import yaml

import pftools
from pftools.simulate.demo import demo_segments
from pftools.simulate.encoding import write_lebel_dataset
from pftools.simulate.texts import demo_corpus

NAME = "Tiny <b>study</b> *one*"


def save_model(folder, seed, width=32):
    """A random encoder that knows the words of the demo's texts."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    text = " ".join([*demo_segments()["text"], *demo_corpus()["text"]])
    words = sorted(set(re.findall(r"\w+", text.lower())))
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words]
    BertTokenizer(vocab={token: at for at, token in enumerate(tokens)}).save_pretrained(folder)
    sizes = {"num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 32}
    torch.manual_seed(seed)
    config = BertConfig(vocab_size=len(tokens), hidden_size=width, **sizes)
    BertModel(config).save_pretrained(folder)


def list_subjects(folder, groups, suffix=".npy"):
    rows = [(f"s{number}", group, f"s{number}{suffix}") for number, group in enumerate(groups)]
    people = pd.DataFrame(rows, columns=["participant_id", "group", "path"])
    people.to_csv(folder / "people.csv", index=False)
    return people["path"]


def perspective_options(folder, segments=40):
    """Writes the story, the corpus and the base model. The scans are left to the caller."""
    demo_segments()[:segments].to_csv(folder / "segments.tsv", sep="\t", index=False)
    demo_corpus().to_csv(folder / "corpus.csv", index=False)
    save_model(folder / "tiny", 0)
    task = {"corpus": "corpus.csv", "negative": "other", "max_per_label": 14}
    variants = {"ghost": task | {"positive": "haunting"}, "thief": task | {"positive": "burglary"}}
    training = {"trained_layers": 1, "max_epochs": 2}
    return {
        "kind": "perspective",
        "output": "results",
        "bold": {"participants": "people.csv", "tr": 1.5},
        "story": {"segments": "segments.tsv"},
        "models": {"base": "./tiny", "components": 4, "training": training, "variants": variants},
        "groups": {"x": "ghost", "y": "thief"},
        "statistics": {"permutations": 199, "max_selection_permutations": 999},
    }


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
    return save_study(folder, study)


def perspective_study(folder):
    """Two fine-tuned models, and volumes in which a cube follows the base model."""
    study = perspective_options(folder, 60)
    random, segments = np.random.default_rng(0), demo_segments()[:60]
    embedding = pftools.embed_segments(folder / "tiny", segments)
    followed = pftools.reduce_embeddings({"base": embedding}, 2)["base"].values[:, 0]
    time = np.arange(0.75, segments["offset"].max(), 1.5)
    response = followed[np.searchsorted(segments["onset"], time) - 1] / followed.std()
    affine = nib.affines.from_matvec(4 * np.eye(3), [36, -40, -8])
    for path in list_subjects(folder, "xxxxyyyy", ".nii"):
        values = random.normal(100, 1, (8, 8, 8, len(time))).astype("f4")
        values[2:6, 2:6, 2:6] += response
        image = nib.Nifti1Image(values, affine)
        image.header.set_zooms((4, 4, 4, 1.5))
        image.header.set_xyzt_units("mm", "sec")
        image.header.set_sform(affine, "mni")
        image.to_filename(folder / path)
    nib.Nifti1Image(np.ones((8, 8, 8), "u1"), affine).to_filename(folder / "mask.nii")
    bold = {"participants": "people.csv", "mask": "mask.nii", "lag": 0}
    return save_study(folder, study | {"name": NAME, "bold": bold})


def save_study(folder, study):
    (folder / "study.yaml").write_text(yaml.safe_dump(study | {"synthetic": True}, sort_keys=False))
    return folder / "study.yaml"
