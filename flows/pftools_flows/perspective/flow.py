"""The perspective study (Tikochinski, Goldstein, Yeshurun, Hasson and Reichart)."""

from collections.abc import Mapping

from pftools.inputs.problems import Problems
from pftools.perspective.analyses import ANALYSES
from pftools.store.stages import Stored
from pftools_flows.perspective import brains, followup, models
from pftools_flows.perspective.designs import Design, check_designs, study_design
from pftools_flows.perspective.publishing import describe_inputs, publish_results
from pftools_flows.perspective.study.plan import Plan
from pftools_flows.perspective.study.variants import check_sizes
from pftools_flows.run import Run, planned, study_flow


@study_flow("perspective-study")
def perspective_study(study_file: str) -> str:
    """Run or resume the study in a file, and return its output folder."""
    plan: Plan = planned(study_file, "perspective")
    study = plan.study
    problems = Problems()
    check_sizes(study.models, problems, download=True)
    problems.raise_any(study_file)
    with Run(study) as run:
        # A scan that cannot be read should stop the run before hours of training.
        everybody = brains.read_scans(run, plan)
        described = describe_inputs(run, plan, everybody)
        series = brains.with_data(plan, everybody)

        trained, stages = _make_models(run, plan)
        embeddings = models.embed_story(run, study.models, trained, plan.segments)

        isc = brains.select_locked_voxels(run, plan, series)
        selected = brains.gather_selected(run, series, isc)
        quality = followup.measure_quality(run, plan, series, selected)
        tests = _test_models(run, plan, selected, isc, embeddings)
        stages += [embeddings, isc, quality, *tests.values()]
        if "distance" in tests:
            distance = tests["distance"]
            stages.append(followup.trace_regions(run, plan, selected, isc, described, distance))

        publish_results(run, plan, described, trained, stages)
    return str(study.output)


def _make_models(run: Run, plan: Plan) -> tuple[dict[str, Stored], list[Stored]]:
    """The fine-tuned models, and the stages that describe them."""
    if not plan.tasks:
        return {}, []
    settings = plan.study.models
    search = models.search_settings(run, settings, plan.tasks) if settings.search else None
    trained = models.fine_tune(run, settings, plan.tasks, search)
    scores = models.score_models(run, settings, trained, plan.tasks)
    return trained, [scores, search] if search else [scores]


def _test_models(
    run: Run, plan: Plan, series: Mapping[str, Stored], isc: Stored, embeddings: Stored
) -> dict[str, Stored]:
    def test(node: str, design: Design) -> Stored:
        task = brains.test_voxels.with_options(name=node)
        return task(run, plan, node, design, series, isc, embeddings)

    design = study_design(plan)
    if not plan.study.models.variants:
        return {node: test(node, design) for node, each in ANALYSES.items() if not each.compares}
    stages = {node: test(node, design) for node in ANALYSES}
    if checks := check_designs(plan):
        repeated = {check.name: [test(node, check) for node in ANALYSES] for check in checks}
        stages["robustness"] = brains.compare_checks(run, plan, list(stages.values()), repeated)
    if plan.ratings is not None:
        stages["ratings"] = brains.test_ratings(run, plan, design, embeddings)
    if design.controls:
        arguments = (run, plan, design, series, isc, embeddings)
        stages["advantage"] = followup.test_against_controls(*arguments)
    return stages
