"""A decoder as a folder that every later release reads."""

import shutil
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from pydantic import TypeAdapter

from pftools.decoding.decoder import Decoder, Meaning
from pftools.decoding.familiarity import Familiarity
from pftools.decoding.vocabulary import Vocabulary
from pftools.decoding.word_rate import RateModel
from pftools.encoding.design import Scaling
from pftools.encoding.features.language import Language
from pftools.encoding.stories import Intake
from pftools.errors import InputError
from pftools.inputs.locations import absolute
from pftools.inputs.scans.scan import Preparation
from pftools.language.hub import model_folder
from pftools.spaces import VolumeSpace
from pftools.store.results import open_results, write_results

_KIND = "decoder"
_FACTS = ("subject", "tr", "size", "layout", "reference")
_OWN_MODEL = "language_model"  # a fine-tuned one travels in the decoder's folder


def save_decoder(folder: Path, decoder: Decoder, key: str) -> None:
    meaning, known = decoder.meaning, decoder.familiarity
    words, scaling = meaning.vocabulary, meaning.scaling
    nodes: dict[str, dict[str, Any]] = {
        "decoder": {
            "voxel_read": ("selected", decoder.voxels),
            "filter": (("selected", "column"), decoder.filter),
            "curvature": (("column", "other_column"), meaning.curvature),
            "mean_word": ("unit", meaning.mean_word),
        },
        "scaling/language": {"mean": ("unit", scaling.mean), "scale": ("unit", scaling.scale)},
        "vocabulary": {
            "text": ("word", words.words),
            "count": ("word", words.counts),
            "stem": ("word", words.stems),
            "typical": (("word", "component"), words.typical),
            "carry": (("component", "other_component"), words.carry),
        },
        "familiarity": {
            "voxel_read": ("selected", known.voxels),
            "trace": (("selected", "volume"), known.traces),
            "story_of": ("volume", known.story_of),
            "phrase_digest": ("phrase", known.phrases),
        },
    }
    if scaling.projection is not None:
        nodes["scaling/language"]["projection"] = ("unit", "component"), scaling.projection
    for region, rate in decoder.rates.items():
        nodes[f"word_rate/{region}"] = {
            "voxel_read": ("selected", rate.voxels),
            "weights": (("delay", "selected"), rate.weights),
            "mean": ((), rate.mean),
        }
    language = meaning.language.model_dump(mode="json")
    if meaning.is_tuned:
        shutil.copytree(model_folder(meaning.language.model), folder / _OWN_MODEL)
        language["model"] = _OWN_MODEL
    attrs = {
        "kind": _KIND,
        **{name: getattr(decoder, name) for name in _FACTS},
        "preparation": asdict(decoder.intake.preparation),
        "language": language,
        "is_tuned": meaning.is_tuned,
        "identity": meaning.identity,
        "delays": meaning.delays,
        "stories": known.stories,
        "axes_reversed": decoder.intake.axes_reversed,
    }
    datasets = {name: xr.Dataset(node) for name, node in nodes.items()}
    if volume := decoder.intake.volume:
        datasets["space"] = volume.to_dataset()
    write_results(folder, datasets, attrs, key)


def load_decoder(folder: str | Path, model: str | Path | None = None) -> Decoder:
    """Verify and load `OUTPUT/models/SUBJECT/decoder`.

    `model` names the language model's new place, if it has moved.
    """
    tree: Any = open_results(folder)
    attrs = tree.attrs
    if attrs["kind"] != _KIND:
        raise InputError(f"{folder} holds no decoder. Name OUTPUT/models/SUBJECT/decoder.")

    def arrays(node: str, *names: str) -> list[np.ndarray]:
        return [tree[node][name].values for name in names]

    own = absolute(folder) / _OWN_MODEL if attrs["is_tuned"] else attrs["language"]["model"]
    language = Language(**attrs["language"] | {"model": str(model or own)})
    scaling = {str(name): each.values for name, each in tree["scaling/language"].data_vars.items()}
    voxels, whitened, curvature, mean_word = arrays(
        "decoder", "voxel_read", "filter", "curvature", "mean_word"
    )
    words, *counted = arrays("vocabulary", "text", "count", "stem", "typical", "carry")
    rates = {
        region: RateModel(node["voxel_read"].values, node["weights"].values, node["mean"].item())
        for region, node in tree["word_rate"].children.items()
    }
    known = arrays("familiarity", "phrase_digest", "voxel_read", "trace", "story_of")
    return Decoder(
        **{name: attrs[name] for name in _FACTS},
        voxels=voxels,
        filter=whitened,
        rates=rates,
        meaning=Meaning(
            language,
            attrs["identity"],
            Scaling(**scaling),
            mean_word,
            Vocabulary(words.astype(object), *counted),
            attrs["delays"],
            curvature,
            attrs["is_tuned"],
        ),
        familiarity=Familiarity(attrs["stories"], *known),
        intake=Intake(
            TypeAdapter(Preparation).validate_python(attrs["preparation"]),
            VolumeSpace.from_dataset(tree["space"].to_dataset()) if "space" in tree else None,
            attrs["axes_reversed"],
        ),
    )


def describe_decoder(folder: Path) -> dict[str, Any]:
    """What a report says of it."""
    decoder = load_decoder(folder)
    meaning, language = decoder.meaning, decoder.meaning.language
    return {
        "model": None if meaning.is_tuned else language.model,
        "layer": language.layers[0],
        "context": language.context,
        "components": language.components,
        "delays": [delay * decoder.tr for delay in meaning.delays],
        "minutes": len(decoder.familiarity.story_of) * decoder.tr / 60,
        "voxels": len(decoder.voxels),
        "vocabulary": len(meaning.vocabulary.words),
        "reference": decoder.reference,
        "preparation": asdict(decoder.intake.preparation),
    }
