"""Tasks that make and read language models."""

from collections.abc import Mapping
from itertools import count
from pathlib import Path

import pandas as pd

from pftools.language.settings import TrainingSettings, with_seed
from pftools.perspective.accuracy import search_node
from pftools.perspective.model_stages import ModelStages
from pftools.store.nodes import write_tree
from pftools.store.stages import Stored
from pftools_flows.perspective.study.variants import BASE_MODEL, Models
from pftools_flows.run import Run, stage_task

Tasks = Mapping[str, pd.DataFrame]


@stage_task
def search_settings(run: Run, models: Models, tasks: Tasks) -> Stored:
    """Every variant's search, a round at a time. Finished trials are stages, so it resumes."""
    from pftools.language.search import Outcome, Search

    assert models.search is not None
    stages = _stages(run, models)
    searches = {name: Search(models.training, models.search) for name in tasks}
    for round_number in count(1):
        trials = {
            f"{name} {number}": (name, trial)
            for name, search in searches.items()
            for number, trial in enumerate(search.ask())
        }
        if not trials:
            break
        # Trials with the same windows follow each other, while the frozen output is at hand.
        order = sorted(trials, key=lambda job: _windows(trials[job][1].settings))
        jobs = {
            job: stages.training(tasks[name], trial.settings, trial.floors)
            for job in order
            for name, trial in [trials[job]]
        }
        finished = run.on_devices(f"Search, round {round_number}", jobs)
        for job, (name, trial) in trials.items():
            record = finished[job].info
            searches[name].tell([Outcome(trial.settings, record["dev_accuracy"], record["pruned"])])
    node = search_node(searches)

    def keep(folder: Path) -> dict[str, dict]:
        write_tree(folder, {"search": node})
        return {name: search.best.settings.model_dump() for name, search in searches.items()}

    return run.cache.stage("search", 1, [node.to_dict(), models.training.model_dump()]).ensure(keep)


@stage_task
def fine_tune(
    run: Run, models: Models, tasks: Tasks, search: Stored | None = None
) -> dict[str, Stored]:
    """A model per variant and training seed."""
    stages, jobs = _stages(run, models), {}
    for name, documents in tasks.items():
        settings = TrainingSettings(**search.info[name]) if search else models.training
        for number in range(1, models.seeds + 1):
            seeded = settings.model_copy(update={"seed": settings.seed + number - 1})
            jobs[with_seed(name, number)] = stages.training(documents, seeded)
    return run.on_devices("Fine-tune the models", jobs)


@stage_task
def score_models(run: Run, models: Models, trained: Mapping[str, Stored], tasks: Tasks) -> Stored:
    job = _stages(run, models).scoring(trained, tasks)
    scores = run.on_device("Score the models", job)
    for name, accuracy in scores.info["not_learned"].items():
        run.warn(
            f"The model {name} did not learn its task: its test accuracy of {accuracy:.1%} is not"
            " reliably above chance, so it may not hold its perspective."
        )
    return scores


@stage_task
def embed_story(
    run: Run, models: Models, trained: Mapping[str, Stored], segments: pd.DataFrame
) -> Stored:
    sources: dict[str, str | Stored] = {BASE_MODEL: models.base, **models.ready_made, **trained}
    job = _stages(run, models).embedding(sources, segments)
    return run.on_device("Embed the story", job)


def _windows(settings: TrainingSettings) -> tuple[int, int]:
    return settings.window, settings.overlap


def _stages(run: Run, models: Models) -> ModelStages:
    operator = run.settings
    limit = int(operator.frozen_cache_gb * 2**30)
    return ModelStages(run.cache, models.base, operator.device, operator.frozen_cache, limit)
