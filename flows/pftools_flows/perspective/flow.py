"""The perspective study (Tikochinski, Goldstein, Yeshurun, Hasson and Reichart)."""

from collections.abc import Mapping

import pandas as pd
from prefect import flow, get_run_logger

from pftools.store.stages import Stored
from pftools_flows.perspective import brains, models
from pftools_flows.perspective.publishing import publish_results
from pftools_flows.run import Run
from pftools_flows.study import load_study, plan_study
from pftools_flows.study.variants import Models


@flow(name="perspective-study")
def perspective_study(study_file: str) -> str:
    """Run or resume the study in a file, and return its output folder."""
    plan = plan_study(load_study(study_file))
    study = plan.study
    for note in plan.notes:
        get_run_logger().warning("%s", note)
    with Run(study.cache) as run:
        # A scan that cannot be read should stop the run before hours of training.
        everybody = brains.read_scans(run, plan)
        series = brains.with_data(plan, everybody)

        trained = fine_tune_variants(run, study.models, plan.tasks)
        embeddings = models.embed_story(run, study.models, trained, plan.segments)
        stages = [embeddings]
        if trained:
            stages.append(models.score_models(run, study.models, trained, plan.tasks))

        isc = brains.select_locked_voxels(run, plan, series)
        selected = brains.gather_selected(run, series, isc)
        stages.append(isc)
        for node in brains.TITLES if trained else ["group_encoding"]:
            test = brains.test_voxels.with_options(name=node)
            stages.append(test(run, plan, node, selected, isc, embeddings))
        if trained and plan.ratings is not None:
            stages.append(brains.test_ratings(run, plan, embeddings))

        publish_results(run, plan, everybody, trained, stages)
    return str(study.output)


def fine_tune_variants(
    run: Run, settings: Models, tasks: Mapping[str, pd.DataFrame]
) -> dict[str, Stored]:
    task = models.fine_tune.with_options(task_run_name="fine-tune {name}")
    return {name: task(run, settings, name, documents) for name, documents in tasks.items()}
