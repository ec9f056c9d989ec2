"""Read a new person with another's decoder (Tang and Huth, 2025)."""

from dataclasses import replace

import numpy as np

from pftools.decoding.decoder import Decoder
from pftools.decoding.layouts import layout_of
from pftools.decoding.regression import fit_ridge, leading, relatedness
from pftools.decoding.training import Listening
from pftools.decoding.word_rate import RateModel

_GUIDES = 200  # the reference's voxels by which the new person's are chosen


def convert(decoder: Decoder, reference: Listening, person: Listening, count: int) -> Decoder:
    """Ridge from `count` of the person's voxels to the reference's, on the person's stories.

    Both steps are linear, so the converter is multiplied into the decoder's weights.
    """
    stories = list(person.responses)
    guides = decoder.voxels[leading(np.linalg.norm(decoder.filter, axis=1), _GUIDES)]
    related = relatedness((person.read(one), reference.read(one, guides).T) for one in stories)
    voxels = leading(np.where(related > 0, related, np.nan), count)
    read = [decoder.voxels, *(rate.voxels for rate in decoder.rates.values())]
    needed = np.unique(np.concatenate(read))
    sources = [person.read(story, voxels).T for story in stories]
    converter = fit_ridge(sources, [reference.read(story, needed).T for story in stories]).coef_

    def to(targets: np.ndarray) -> np.ndarray:
        return converter[np.searchsorted(needed, targets)]

    # Ridge shrinks, and the decoder expects z-scores.
    shrunk = to(decoder.voxels)
    variance = sum(np.square(story @ shrunk.T).sum(axis=0) for story in sources)
    spread = np.sqrt(variance / sum(map(len, sources)))
    scaled = shrunk / np.where(spread > 0, spread, np.inf)[:, None]
    return replace(
        decoder,
        subject=person.subject.name,
        reference=decoder.subject,
        size=person.subject.space.size,
        layout=layout_of(person.subject.space),
        intake=person.subject.intake,
        voxels=voxels,
        filter=scaled.T @ decoder.filter,
        rates={
            region: RateModel(voxels, rate.weights @ to(rate.voxels), rate.mean)
            for region, rate in decoder.rates.items()
        },
        familiarity=person.familiarity(voxels, decoder.familiarity.phrases),
    )
