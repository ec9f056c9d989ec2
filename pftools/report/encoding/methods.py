"""The methods text of an encoding study, written from what really ran."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from pftools.encoding.kernels.significance import (
    GAP_SECONDS,
    SKIPPED_VOLUMES,
    SWAPPED_VOLUMES,
    USUAL_TR,
)
from pftools.report.encoding.reading import SubjectResults
from pftools.report.methods import METHODS
from pftools.report.page import Block, Section
from pftools.report.wording import listing


def methods_section(attrs: Mapping[Any, Any], subjects: Sequence[SubjectResults]) -> Section:
    steps = dict.fromkeys(step for one in subjects for step in one.node.attrs["preparation"])
    return Section(
        METHODS,
        blocks=[
            *([Block("Preparation", text=" ".join(steps))] if steps else []),
            Block("Features", text=" ".join(_features(attrs))),
            Block("Models", text=" ".join(_models(attrs, subjects))),
            Block("Tests", text=" ".join(_tests(attrs, subjects))),
        ],
    )


def _features(attrs: Mapping[Any, Any]) -> Iterator[str]:
    if attrs["synthetic"]:
        yield "The data are synthetic."
    for name, description in attrs["features"].items():
        components = attrs["study"]["features"][name]["components"]
        reduced = f", reduced to at most {components} principal components" if components else ""
        yield f"The space {name} is {description}{reduced}."
    yield (
        "Features that did not come by volume were resampled to the volumes with a three-lobed "
        "Lanczos filter. All were centred within "
        "each story, and scaled by their standard deviation in the training stories. Responses "
        "were z-scored within each story."
    )


def _models(attrs: Mapping[Any, Any], subjects: Sequence[SubjectResults]) -> Iterator[str]:
    designs: dict[str, list[str]] = {}
    for subject in subjects:
        facts, alphas = subject.node.attrs, subject.node.attrs["alphas"]
        delays = listing(f"{delay * facts['tr']:g}" for delay in facts["delays"])
        design = (
            f"features were delayed by {delays} s "
            f"within each story, and each voxel's ridge penalty was chosen among {len(alphas)} "
            f"from {alphas[0]:g} to {alphas[-1]:g} by squared error in {facts['folds']} folds of "
            f"{'whole stories' if facts['fold_by'] == 'story' else 'contiguous chunks'}"
        )
        designs.setdefault(design, []).append(subject.name)
    for design, names in designs.items():
        yield f"For {listing(names)}, {design}."
    if not subjects[0].layers.empty:
        yield "Each person's layer was the one with the highest mean R² in those folds."
    for name, spaces in attrs["study"]["joint"].items():
        yield f"The model {name} is banded ridge (Dupré la Tour et al., 2022) on {listing(spaces)}."
    yield "Models were refitted on all training stories."


def _tests(attrs: Mapping[Any, Any], subjects: Sequence[SubjectResults]) -> Iterator[str]:
    statistics = attrs["study"]["statistics"]
    most = max(int(subject.node["permutations"].max()) for subject in subjects)
    more = f" (up to {most:,} where p was small)" if most > statistics["permutations"] else ""
    yield (
        "Predictions of the test stories were scored by Pearson r and R². Their significance "
        f"comes from {statistics['permutations']:,} surrogates of the prediction{more}, "
        "which gave random signs to its discrete cosine transform less the four slowest terms, "
        f"without each story's first {SKIPPED_VOLUMES} volumes or, if that is more, its first "
        f"{SKIPPED_VOLUMES * USUAL_TR:g} s (up to half of it), and after removing a cubic "
        f"trend, at a false discovery rate of q < {statistics['alpha']:g} (Benjamini and "
        "Hochberg, 1995)."
    )
    yield "Family-wise p comes from each surrogate's maximum over voxels."
    if any("ceiling" in subject.node for subject in subjects):
        yield "The noise ceiling is CCmax over repeated hearings, and at least 0.25."
    if subjects[0].names("comparison"):
        yield (
            "Differences in r were tested two-sided, by swapping the two predictions in blocks of "
            f"about {SWAPPED_VOLUMES} volumes or {SWAPPED_VOLUMES * USUAL_TR:g} s, whichever is "
            "longer. The larger p of two is given: that of the whole stories, and that within the "
            f"blocks, each without its first {GAP_SECONDS:g} s and z-scored by itself. Where they "
            "favoured different models, p was set to 1. The false discovery rate was controlled "
            "among the voxels that either model predicted in cross-validation."
        )
