"""The methods text of a decoding study, written from what really ran."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from pftools.report.decoding.reading import DecodedRun
from pftools.report.page import Block, Section
from pftools.report.wording import count, listing

_REFERENCES = {
    "Tang et al., 2023": (
        "Tang, J., LeBel, A., Jain, S., and Huth, A. G. (2023). Semantic reconstruction of "
        "continuous language from non-invasive brain recordings. Nature Neuroscience, 26, 858–866."
    )
}


def methods_section(attrs: Mapping[Any, Any], runs: Sequence[DecodedRun]) -> Section:
    blocks = [
        Block("Decoders", text=" ".join(_decoders(attrs))),
        Block("Search", text=" ".join(_search(attrs["study"]["search"]))),
    ]
    if scored := [run for run in runs if run.is_scored]:
        blocks.append(Block("Scores", text=" ".join(_scores(attrs["study"], scored[0]))))
    return Section("Methods", blocks=blocks, references=_REFERENCES)


def _decoders(attrs: Mapping[Any, Any]) -> Iterator[str]:
    if attrs["synthetic"]:
        yield "The data are synthetic."
    yield "Text was decoded by the method of Tang et al., 2023."
    for subject, own in attrs["decoders"].items():
        yield from _preparation(subject, **own["preparation"])
        if own["reference"]:
            yield (
                f"{subject} was read by the decoder of {own['reference']}, through a ridge "
                f"converter from {count(own['voxels'], 'voxel')}, fitted on {own['minutes']:.0f} "
                "min of stories that both heard."
            )
            continue
        reduced = f", reduced to {own['components']} components" if own["components"] else ""
        yield (
            f"The encoding model of {subject} was ridge regression on layer {own['layer']} of "
            f"{own['model'] or 'a fine-tuned language model'}, after up to {own['context']} words"
            f"{reduced}, at delays of {listing(f'{delay:g}' for delay in own['delays'])} s. It was "
            f"trained on {own['minutes']:.0f} min; the {count(own['voxels'], 'voxel')} that "
            f"cross-validated best were read. It knew {count(own['vocabulary'], 'word')}."
        )
    yield (
        "The noise covariance was that of left-out stories' residuals, shrunk by two thirds "
        "towards the identity. Word times came from a ridge model of the word rate."
    )


def _preparation(
    subject: str, smoothing: float, high_pass: float, confounds: Sequence[str]
) -> Iterator[str]:
    if smoothing:
        yield f"The unsmoothed scans of {subject} were smoothed by {smoothing:g} mm FWHM."
    if high_pass:
        yield f"Drifts slower than {high_pass:g} Hz were regressed out of the runs of {subject}."
    if confounds:
        yield f"The confounds {listing(confounds)} were regressed out of the runs of {subject}."


def _search(search: Mapping[str, Any]) -> Iterator[str]:
    yield (
        f"The language model proposed words at least {search['ratio']:g} times as likely as the "
        f"best, up to a mass of {search['mass']:g}, that repeated no bigram or content word of "
        f"the last {search['repeat_seconds']:g} s."
    )
    if search["shortlist"]:
        yield (
            f"The best {search['shortlist']:g} per hypothesis, as judged from each word's typical "
            "features, were scored exactly."
        )
    yield f"A beam kept the {search['beam']} texts under which the responses were most likely."


def _scores(study: Mapping[str, Any], run: DecodedRun) -> Iterator[str]:
    options = study["evaluation"]
    yield (
        f"Texts were compared in windows of {options['window']:g} s, one every second. Similarity "
        f"is the cosine of the mean embeddings of {options['embedding_model']}. A run's p is the "
        "share of all circular shifts of its decoded words, through the same word times, whose "
        "mean similarity to the reference reaches the observed one; for this, decoded passages "
        "had one length in words, and ran from the end into the beginning. The identification "
        "rank is the share of the other reference windows that are less similar to a decoded "
        "window than its own."
    )
    if options["bertscore_model"]:
        yield (
            f"BERTScore is the recall of {options['bertscore_model']}, weighted by inverse "
            "frequency among the reference's windows, in windows that overlap by half."
        )
    if "meteor" not in run.node["metric"]:
        yield "METEOR was left out, because WordNet was not installed."
    if options["nulls"]:
        yield (
            f"The baseline is {count(options['nulls'], 'null sequence')} from the same search and "
            "word times with random likelihoods, scored in windows that overlap by half."
        )
