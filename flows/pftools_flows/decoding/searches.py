"""Tasks that decode the runs and score their texts."""

from collections.abc import Mapping, Sequence
from functools import partial

from pftools.compute.tasks import local_cores
from pftools.decoding.evaluation.windows import TimedText
from pftools.decoding.stages import evidence_job, null_jobs, score_job, search_job
from pftools.decoding.trials import Trial
from pftools.encoding.responses import response_jobs
from pftools.encoding.stories import Subject
from pftools.store.stages import Jobs, Stored
from pftools_flows.decoding.plan import DecodingPlan
from pftools_flows.run import Run, stage_task

ByTrial = Mapping[str, Stored]


@stage_task
def read_runs(run: Run, trials: Sequence[Trial]) -> ByTrial:
    jobs = {
        one.title: response_jobs(run.cache, Subject(one.subject, one.space, [], [one.recording]))
        for one in trials
    }
    return run.stages("Read the runs", {one.title: jobs[one.title][one.name] for one in trials})


@stage_task
def predict_word_times(
    run: Run, trials: Sequence[Trial], decoders: Mapping[str, Stored], responses: ByTrial
) -> ByTrial:
    jobs = {}
    for one in trials:
        recorded = decoders[one.subject], responses[one.title], one.recording.grid
        jobs[one.title] = evidence_job(run.cache, *recorded, one.task, one.title)
    return run.stages("Predict the word times", jobs)


@stage_task
def decode(
    run: Run, plan: DecodingPlan, decoders: Mapping[str, Stored], evidence: ByTrial
) -> ByTrial:
    jobs = {}
    for one in plan.trials:
        given = decoders[one.subject], evidence[one.title], plan.study.search
        jobs[one.title] = search_job(run.cache, *given, run.live_text(one.title))
    return _search(run, "Decode", jobs)


@stage_task
def draw_null_sequences(
    run: Run, plan: DecodingPlan, decoders: Mapping[str, Stored], evidence: ByTrial
) -> dict[str, list[Stored]]:
    options = plan.study.search, plan.study.evaluation
    batches = {
        one.title: null_jobs(run.cache, decoders[one.subject], evidence[one.title], *options)
        for one in plan.trials
        if one.reference
    }
    jobs = {f"{title}/{at}": job for title, own in batches.items() for at, job in enumerate(own)}
    found = _search(run, "Null sequences", jobs) if jobs else {}
    return {
        title: [found[f"{title}/{at}"] for at in range(len(own))] for title, own in batches.items()
    }


@stage_task
def score_texts(
    run: Run, plan: DecodingPlan, evidence: ByTrial, texts: Mapping[str, Sequence[Stored]]
) -> ByTrial:
    jobs = {
        one.title: score_job(
            run.cache,
            f"decoding/{one.title}",
            evidence[one.title],
            texts[one.title],
            _references(one, plan.people[one.subject].trials),
            plan.study.evaluation,
            run.settings.device,
        )
        for one in plan.trials
    }
    return run.on_devices("Score the texts", jobs)


def _references(trial: Trial, trials: Sequence[Trial]) -> dict[str, TimedText]:
    """The run's own, then the person's other texts of that task, named after their first runs."""
    if not trial.reference:
        return {}
    told = [one.reference for one in trials if one.reference and one.task == trial.task]
    alike = [(story.name, TimedText.of(story)) for story in told]
    by_text = {_letters(text.words): (name, text) for name, text in reversed(alike)}
    own = TimedText.of(trial.reference)
    name, _ = by_text.pop(_letters(own.words))
    return {name: own} | dict(reversed(by_text.values()))


def _letters(words: Sequence[str]) -> str:
    return "".join(filter(str.isalnum, "".join(words).casefold()))


def _search(run: Run, title: str, jobs: Jobs) -> dict[str, Stored]:
    """Several searches share this machine's processors. Otherwise each fills a machine or a GPU."""
    from pftools_flows.cluster import visible_gpus

    settings, waiting = run.settings, sum(not stage.find() for stage, _ in jobs.values())
    abreast = min(waiting, settings.workers or local_cores()) if settings.is_local else 1
    is_crowd = abreast > 1 and (settings.device == "cpu" or not visible_gpus())
    cores = max(1, local_cores() // abreast) if is_crowd else None
    placed = {
        name: (stage, partial(build, device=settings.device, cores=cores))
        for name, (stage, build) in jobs.items()
    }
    return (run.stages if is_crowd else run.on_devices)(title, placed)
