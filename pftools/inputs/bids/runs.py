"""Find the preprocessed runs of a dataset, and narrow them to one per subject."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from pftools.errors import InputError
from pftools.inputs.bids.names import entities_of, has_entities
from pftools.inputs.locations import (
    is_folder,
    matching,
)
from pftools.inputs.problems import Problems, listing, suggest
from pftools.inputs.scans.hemispheres import both_hemispheres

OWN_OPTIONS = ("derivative", "task", "space", "desc")
# All subjects must agree in these. Others, such as `run`, need only be unique within a subject.
SHARED_ENTITIES = (*OWN_OPTIONS, "res", "den", "seg", "extension")
KIND_ENTITIES = tuple(name for name in SHARED_ENTITIES if name != "task")
_IMAGES = (".nii", ".nii.gz", ".func.gii", ".dtseries.nii")
_SUBJECT_SPACES = ("T1w", "T2w", "fsnative", "anat")
_RUN_SPACE = "func"


@dataclass(frozen=True)
class Run:
    path: Path
    entities: dict[str, str]  # with `derivative`, the name of the pipeline's folder
    pipeline: Path

    @property
    def subject(self) -> str:
        return f"sub-{self.entities['sub']}"


def raw_root(root: Path) -> Path:
    """Where the raw dataset's tables are, if `root` is one of its derivatives."""
    if root.parent.name == "derivatives":
        return root.parent.parent
    return root.parent if root.name == "derivatives" else root


def functional_files(folder: Path) -> Iterator[tuple[Path, dict[str, str]]]:
    for pattern in ("sub-*/func/sub-*", "sub-*/ses-*/func/sub-*"):
        for path in matching(folder, pattern):
            if {"sub", "task"} <= (entities := entities_of(path.name)).keys():
                yield path, entities


def find_runs(root: Path, derivative: str | None = None, own_spaces: bool = False) -> list[Run]:
    """Every run in `root` or its derivatives that is in a space which subjects share.

    With `own_spaces`, those in a subject's own anatomy count too.
    """
    unusable = (_RUN_SPACE,) if own_spaces else (_RUN_SPACE, *_SUBJECT_SPACES)
    if not is_folder(root):
        raise InputError(f"{root} is not a folder. Name the dataset's top folder.")
    pipelines = [root, *matching(raw_root(root) / "derivatives")]
    if root.parent.name == "derivatives":
        pipelines = [root]
    if derivative and "/" in derivative:
        pipelines = [root / derivative]
    runs, has_raw = {}, False
    for pipeline in pipelines:
        for path, entities in functional_files(pipeline):
            if not _is_series(entities):
                continue
            is_raw = pipeline == raw_root(root) and not entities.keys() & {"space", "desc"}
            # fMRIPrep names no space for a run that stays in its own.
            is_native = "fmriprep" in pipeline.name.lower() and entities["extension"] in _IMAGES[:2]
            if is_raw or entities.get("space", _RUN_SPACE if is_native else "") in unusable:
                has_raw = True
                continue
            if entities.pop("hemi", None):
                path = both_hemispheres(path)[0]
            name = derivative if derivative and "/" in derivative else pipeline.name
            runs[path] = Run(path, entities | {"derivative": name}, pipeline)
    if runs:
        return list(runs.values())
    if has_raw:
        raise InputError(
            f"{root} holds only raw images, or images in each subject's own space. Comparing "
            "runs takes motion correction and registration to one template, which pftools "
            "leaves to fMRIPrep. Run that into derivatives/fmriprep, or download the dataset's "
            "derivatives (for Narratives, derivatives/afni-smooth of the DataLad release)."
        )
    raise InputError(
        f"{pipelines[0]} has no preprocessed run such as sub-01/func/sub-01_task-story_space-"
        "MNI152NLin2009cAsym_desc-preproc_bold.nii.gz, nor has a folder in its derivatives. Name "
        "the dataset's top folder, or fetch the derivatives, as with `datalad get -n`."
    )


def _is_series(entities: dict[str, str]) -> bool:
    suffix, extension = entities["suffix"], entities["extension"]
    if extension == ".tsv":  # confounds are a time series too, but of no atlas
        return suffix == "timeseries" and bool(entities.keys() & {"seg", "atlas"})
    return extension == ".ptseries.nii" or (extension in _IMAGES and suffix in ("bold", ""))


def select_runs(runs: Sequence[Run], wanted: Mapping[str, str]) -> list[Run]:
    """The runs with these entities, which must leave one task and one kind of run."""
    runs = narrow_runs(runs, wanted)
    _refuse_mixture(runs, SHARED_ENTITIES, "the runs")
    return runs


def require_one_kind(runs: Sequence[Run]) -> None:
    _refuse_mixture(runs, KIND_ENTITIES, "the runs")


def narrow_runs(runs: Sequence[Run], wanted: Mapping[str, str]) -> list[Run]:
    for name, value in wanted.items():
        present = _values(runs, name)
        # A subject with a single run often has no `run` in its name.
        implied = {"run": "1"} if name == "run" else {}
        runs = [run for run in runs if has_entities(implied | run.entities, {name: value})]
        if not runs:
            hint = suggest(value, filter(None, present)) if any(present) else "Remove it."
            raise InputError(f"`{_option(name)}`: none of the runs has {value!r}. {hint}")
    return list(runs)


def require_one_each(runs: Sequence[Run]) -> None:
    repeated = [subject for subject, count in Counter(r.subject for r in runs).items() if count > 1]
    own = [run for run in runs if run.subject in repeated[:1]]
    names = sorted({name for run in own for name in run.entities})
    _refuse_mixture(own, names, f"{listing(repeated, 3)}: several runs are left, which")


def _refuse_mixture(runs: Sequence[Run], names: Sequence[str], which: str) -> None:
    problems = Problems()
    mixed = [name for name in names if len(_values(runs, name)) > 1]
    # The rest mostly follow from the four main ones.
    for name in [name for name in mixed if name in OWN_OPTIONS] or mixed:
        values = listing((value or "(none)" for value in _values(runs, name)), 30)
        problems.add(f"{which} differ in {name}: {values}. Choose one as `{_option(name)}`.")
    problems.raise_any()


def _values(runs: Sequence[Run], name: str) -> list[str]:
    return sorted({run.entities.get(name, "") for run in runs})


def _option(name: str) -> str:
    return f"bold.bids.{name}" if name in OWN_OPTIONS else f"bold.bids.entities.{name}"
