"""What `pftools check` prints: what was understood, and what a run would do."""

from collections import Counter
from collections.abc import Iterator

from pftools.compute.tasks import local_cores
from pftools.inputs.problems import listing
from pftools.perspective.analyses import ANALYSES
from pftools.spaces import GrayordinateSpace, ParcelSpace, SurfaceSpace, VolumeSpace
from pftools_flows.perspective.study.costs import estimate_costs
from pftools_flows.perspective.study.plan import Plan
from pftools_flows.study.checking import description


def describe_plan(plan: Plan) -> str:
    study = plan.study
    sections = {
        "Listeners": _listeners(plan),
        "Scans": _scans(plan),
        "Preparation": iter(plan.preparation),
        "Story": _story(plan),
        "Models": _models(plan),
        "Would run": _analyses(plan),
        "Expect, roughly": _costs(plan),
        "Notes": iter(plan.notes),
    }
    return description(study, sections)


def _listeners(plan: Plan) -> Iterator[str]:
    for group, model in plan.groups.items():
        members = [scan.subject for scan in plan.scans if scan.group == group]
        yield f"{group}: {len(members)} subjects ({listing(members, 4)}), model {model}"


def _scans(plan: Plan) -> Iterator[str]:
    space, first = plan.space, plan.scans[0]
    yield f"Such as {first.path}"
    if isinstance(space, VolumeSpace):
        yield f"{space.size:,} voxels of a {' × '.join(map(str, space.mask.shape))} grid"
    elif isinstance(space, SurfaceSpace):
        yield f"{space.size:,} of the {len(space.mask):,} vertices of both hemispheres"
    elif isinstance(space, GrayordinateSpace):
        yield f"{space.size:,} grayordinates, {space.axis.surface_mask.sum():,} on the cortex"
    elif isinstance(space, ParcelSpace):
        yield f"{space.size:,} regions ({listing(space.names, 6)})"
    lengths = sorted({scan.volumes for scan in plan.scans})
    volumes = f"{lengths[0]} to {lengths[-1]}" if len(lengths) > 1 else lengths[0]
    yield f"{volumes} volumes at a TR of {plan.scans[0].tr:g} s; {len(plan.time)} are analysed"
    onset = Counter(scan.onset for scan in plan.scans).most_common(1)[0][0]
    yield f"The story's clock reads 0 at {onset:g} s into the scan; the lag is {first.lag:g} s"
    if own := [f"{s.subject} ({s.onset:g} s)" for s in plan.scans if s.onset != onset]:
        yield f"With their own onset: {listing(own, 6)}"
    start, end = max(scan.start for scan in plan.scans), min(scan.end for scan in plan.scans)
    yield f"All scans cover {start:.1f} to {end:.1f} s of the story's clock"


def _story(plan: Plan) -> Iterator[str]:
    segments = plan.segments
    duration = segments["offset"] - segments["onset"]
    yield (
        f"{len(segments)} segments from {segments['onset'].min():.1f} to "
        f"{segments['offset'].max():.1f} s, lasting {duration.min():.1f} to {duration.max():.1f} s "
        f"(mean {duration.mean():.2f})"
    )
    first = segments["text"].iloc[0]
    yield f"It begins: {first[:70]}{'…' if len(first) > 70 else ''}"
    if plan.ratings is not None:
        yield f"Rated by {plan.ratings.shape[1]}: {listing(plan.ratings.columns)}"


def _models(plan: Plan) -> Iterator[str]:
    models = plan.study.models
    yield f"base: {models.base}, reduced to {models.components} components"
    for name, task in plan.tasks.items():
        variant, positives = models.variants[name], int(task["target"].sum())
        yield (
            f"{name}: {positives:,} documents of {listing(variant.positive)} against "
            f"{len(task) - positives:,} of {listing(variant.negative)}"
        )
    for name, model in models.ready_made.items():
        yield f"{name}: {model}, as it is"


def _analyses(plan: Plan) -> Iterator[str]:
    statistics, models = plan.study.statistics, plan.study.models
    if plan.tasks:
        if models.search:
            yield f"A search of {models.search.trials} trials for the training settings"
        seeds = f", with {models.seeds} seeds each" if models.seeds > 1 else ""
        yield f"Fine-tuning of {listing(plan.tasks)}{seeds}"
    yield (
        f"Selection by ISC at q < {statistics.selection_q:g}, without the story's first "
        f"{statistics.selection_skip:g} s"
    )
    yield f"Group encoding of {listing(plan.groups)}"
    if plan.study.models.variants:
        tests = [each.title for each in ANALYSES.values() if each.compares]
        tests += ["Ratings"] if plan.ratings is not None else []
        yield f"For {' vs '.join(plan.groups.values())}: {listing(tests)}"
        for control in plan.study.controls:
            yield f"The same for the control {' vs '.join(control)}"
    yield (
        f"{statistics.permutations:,} permutations with seed {statistics.seed}, at a family-wise "
        f"level of {statistics.alpha:g}"
    )


def _costs(plan: Plan) -> Iterator[str]:
    cores = local_cores()
    costs = estimate_costs(plan, cores)
    yield f"{_duration(costs.statistics_seconds)} for scans and statistics, on these {cores} cores"
    if plan.tasks:
        yield f"Up to {_duration(costs.training_seconds)} to fine-tune BERT-base without a GPU"
    yield f"{costs.memory_bytes / 1e9:.0f} GB of memory and {costs.disk_bytes / 1e9:.1f} GB of disk"


def _duration(seconds: float) -> str:
    return f"{max(1, seconds / 60):.0f} min" if seconds < 7200 else f"{seconds / 3600:.0f} h"
