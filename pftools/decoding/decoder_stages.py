"""The stages that make a decoder: from an encoding model, or from another person's decoder."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from pftools.decoding.converter import convert
from pftools.decoding.saving import load_decoder, save_decoder
from pftools.decoding.settings import TrainingOptions
from pftools.decoding.training import Listening, rate_regions, train_decoder
from pftools.encoding.design_stages import open_spectrum, spectrum_jobs, spectrum_name
from pftools.encoding.features.language import Language
from pftools.encoding.fit_stages import Fit
from pftools.encoding.kernels.ridge import band_candidates
from pftools.progress import Progress, silent
from pftools.store.stages import Cache, Job, Stored


def decoder_job(
    cache: Cache,
    person: Listening,
    space: Language,
    events: Mapping[str, Stored],
    fit: Fit,
    least_alpha: float,
    options: TrainingOptions,
    tuning_texts: Sequence[str],
) -> Job:
    subject = person.subject
    language = space.model_dump(exclude={"model"} if tuning_texts else None)
    inputs = [[subject.name, *person.responses], fit.blocks, language, rate_regions(subject)]
    stage = cache.stage("decoder", 4, [*inputs, options.model_dump()])
    jobs = spectrum_jobs(cache, fit.design, band_candidates(1), least_alpha)
    of_all_rows, decompose = jobs[spectrum_name(0, None)]

    def build(folder: Path, progress: Progress = silent) -> None:
        spectrum = open_spectrum(of_all_rows.ensure(decompose))
        decoder = train_decoder(person, space, events, fit, spectrum, options, tuning_texts)
        save_decoder(folder, decoder, stage.root.name)

    return stage, build


def converter_job(
    cache: Cache, decoder: Stored, reference: Listening, person: Listening, voxels: int
) -> Job:
    """`person` has only the stories that both heard."""
    inputs = [decoder, person.subject.name, dict(person.responses), voxels]
    stage = cache.stage("converter", 1, inputs)

    def build(folder: Path, progress: Progress = silent) -> None:
        converted = convert(load_decoder(decoder.folder), reference, person, voxels)
        save_decoder(folder, converted, stage.root.name)

    return stage, build
