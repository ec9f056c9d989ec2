"""What `pftools check` prints: what was understood, and what a run would do."""

from collections.abc import Iterator

from pftools.inputs.problems import listing
from pftools.spaces import ParcelSpace, VolumeSpace
from pftools_flows.study.plan import Plan


def describe_plan(plan: Plan) -> str:
    study = plan.study
    sections = {
        "Listeners": _listeners(plan),
        "Scans": _scans(plan),
        "Story": _story(plan),
        "Models": _models(plan),
        "Would run": _analyses(plan),
        "Notes": iter(plan.notes),
    }
    lines = [f"{study.name}: a {'synthetic ' if study.synthetic else ''}{study.kind} study"]
    for heading, section in sections.items():
        if body := [f"  {line}" for line in section]:
            lines += ["", heading, *body]
    return "\n".join([*lines, "", f"Results would go to {study.output}"])


def _listeners(plan: Plan) -> Iterator[str]:
    for group, model in plan.groups.items():
        members = [scan.subject for scan in plan.scans if scan.group == group]
        yield f"{group}: {len(members)} subjects ({listing(members, 4)}), model {model}"


def _scans(plan: Plan) -> Iterator[str]:
    space, bold = plan.space, plan.study.bold
    if isinstance(space, VolumeSpace):
        yield f"{space.size:,} voxels of a {' × '.join(map(str, space.mask.shape))} grid"
    elif isinstance(space, ParcelSpace):
        yield f"{space.size:,} regions ({listing(space.names, 6)})"
    lengths = sorted({scan.volumes for scan in plan.scans})
    volumes = f"{lengths[0]} to {lengths[-1]}" if len(lengths) > 1 else lengths[0]
    yield f"{volumes} volumes at a TR of {plan.scans[0].tr:g} s; {len(plan.time)} are analysed"
    yield f"The story's clock reads 0 at {bold.onset:g} s into the scan; the lag is {bold.lag:g} s"
    if own := [f"{s.subject} ({s.onset:g} s)" for s in plan.scans if s.onset != bold.onset]:
        yield f"With their own onset: {listing(own, 6)}"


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


def _analyses(plan: Plan) -> Iterator[str]:
    statistics = plan.study.statistics
    if plan.tasks:
        yield f"Fine-tuning of {listing(plan.tasks)}"
    yield (
        f"Selection by ISC at q < {statistics.selection_q:g}, without the story's first "
        f"{statistics.selection_skip:g} s"
    )
    yield f"Group encoding of {listing(plan.groups)}"
    if plan.tasks:
        tests = "Classification and distance"
        if plan.ratings is not None:
            tests = "Classification, distance and ratings"
        yield f"{tests} for {' vs '.join(plan.groups.values())}"
        for control in plan.study.controls:
            yield f"The same for the control {' vs '.join(control)}"
    yield (
        f"{statistics.permutations:,} permutations with seed {statistics.seed}, at a family-wise "
        f"level of {statistics.alpha:g}"
    )
