"""The order of magnitude of a run's time, memory and disk, from the study's sizes alone."""

from dataclasses import dataclass

from pftools.spaces import VolumeSpace
from pftools_flows.perspective.study.plan import Plan

_SELECTED_SHARE = 0.2  # as in the paper
_START_SECONDS = 45
_PROCESS_BYTES = 0.5e9
# Seconds on one core.
_PER_VALUE_READ = 1e-8
_PER_VALUE_PERMUTED = 8e-11
_PER_TEST = 3.9e-6  # of one selected voxel, for one pair of models and one permutation
# For an encoder of BERT-base's size.
_PER_TOKEN_AND_LAYER = 2e-4
_LAYERS = 12
_KEPT_BYTES_PER_TOKEN = 768 * 4
_MODEL_BYTES = 0.44e9
_TRAINING_BYTES = 3e9
_CHARACTERS_PER_TOKEN = 4


@dataclass(frozen=True)
class Costs:
    statistics_seconds: float
    training_seconds: float
    memory_bytes: float
    disk_bytes: float


def estimate_costs(plan: Plan, cores: int) -> Costs:
    """Without a GPU, and with nothing in the cache."""
    study, scan = plan.study, plan.scans[0]
    source = scan.parcellation.source if scan.parcellation else plan.space
    stored_voxels = source.mask.size if isinstance(source, VolumeSpace) else source.size
    values = len(plan.scans) * plan.space.size * len(plan.time)
    tests = _SELECTED_SHARE * plan.space.size * (1 + len(study.controls))
    tests *= study.models.seeds + len(study.models.component_sweep)
    statistics = _PER_VALUE_READ * stored_voxels * sum(each.volumes for each in plan.scans)
    statistics += study.statistics.permutations * (_PER_VALUE_PERMUTED * values + _PER_TEST * tests)

    training = study.models.training
    read = training.max_windows and training.max_windows * training.window
    lengths = (task["text"].str.len() / _CHARACTERS_PER_TOKEN for task in plan.tasks.values())
    tokens = sum(float(each.clip(upper=read).sum()) for each in lengths)
    # A trained layer is run forwards once and backwards twice in every epoch.
    trainings = study.models.seeds + (study.models.search.trials if study.models.search else 0)
    layer_passes = _LAYERS + 3 * training.trained_layers * training.max_epochs * trainings
    longest = max(each.volumes for each in plan.scans)
    worker = _PROCESS_BYTES + 3 * 4 * source.size * longest
    return Costs(
        statistics_seconds=_START_SECONDS + statistics / cores,
        training_seconds=_PER_TOKEN_AND_LAYER * tokens * layer_passes / cores,
        memory_bytes=cores * worker + (_TRAINING_BYTES if plan.tasks else 3 * _MODEL_BYTES),
        disk_bytes=4 * values * (1 + _SELECTED_SHARE)
        + (1 + study.models.seeds) * _MODEL_BYTES * len(plan.tasks)
        + _KEPT_BYTES_PER_TOKEN * tokens,
    )
