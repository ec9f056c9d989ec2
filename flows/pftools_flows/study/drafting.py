"""The lines of a study file that a BIDS dataset suggests, for any kind of study."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import yaml

from pftools.inputs.bids.runs import OWN_OPTIONS, Run
from pftools.inputs.locations import is_file, matching, path_from
from pftools.inputs.problems import listing
from pftools.inputs.scans.preparation import is_smoothed

USUAL_EXCLUSIONS = ("*exclu*.json", "code/*exclu*.json", "*exclu*.t??")

_MOTION = "trans_x, trans_y, trans_z, rot_x, rot_y, rot_z"


class Draft:
    """Lines of a study file that lies in `home`."""

    def __init__(self, home: Path) -> None:
        self.home = home

    def path(self, path: Path) -> str:
        return scalar(path_from(self.home, path))

    def first(self, folder: Path, *patterns: str) -> str | None:
        files = (file for pattern in patterns for file in matching(folder, pattern))
        return next(map(self.path, files), None)

    def found(self, option: str, folder: Path, *patterns: str) -> list[str]:
        path = self.first(folder, *patterns)
        return [f"{option}: {path}"] if path else []

    def bids(
        self, folder: Path, runs: list[Run], everything: Sequence[Run], names: Sequence[str]
    ) -> Iterator[str]:
        """Of the entities `names`, those that it takes to choose `runs`."""
        yield f"root: {self.path(folder)}"
        chosen, entities = runs[0].entities, []
        for name in filter(chosen.__contains__, names):
            others = sorted({run.entities.get(name, "") for run in everything} - {chosen[name], ""})
            everything = [run for run in everything if run.entities.get(name) == chosen[name]]
            line = f"{name}: {scalar(chosen[name])}"
            if name in OWN_OPTIONS:
                yield line + (f"   # or {listing(others, 40)}" if others else "")
            elif others:
                entities.append(line)
        if "task" in names and len({run.subject for run in runs}) < len(runs):
            for name in ("ses", "run"):
                if len(values := sorted({r.entities.get(name, "") for r in runs} - {""})) > 1:
                    entities.append(f"{name}: {scalar(values[0])}")
        if entities:
            yield f"entities: {{{', '.join(entities)}}}   # the runs differ in these too"

    def preparation(self, run: Run, root: Path) -> Iterator[str]:
        space, extension = run.entities.get("space", ""), run.entities["extension"]
        if extension in (".func.gii", ".dtseries.nii") and space != "fsaverage5":
            patterns = (
                f"*/freesurfer/{space}/surf/lh.pial",
                f"*/*/*/freesurfer/{space}/surf/lh.pial",
            )
            yield from self.found("mesh", root, *patterns) or [
                f"mesh: lh.pial   # to be filled in: the left pial surface of {space}"
            ]
        if extension in (".nii", ".nii.gz") and space.startswith("MNI"):
            yield "grey_matter: true"
        if run.entities.get("desc", "preproc") == "preproc" and extension != ".tsv":
            yield f"confounds: [{_MOTION}, csf, white_matter]"
            yield "high_pass: 0.008   # Hz"
            if not is_smoothed(run.path):
                yield "smoothing: 6   # FWHM in mm"


def likeliest(runs: Sequence[Run], names: Sequence[str]) -> list[Run]:
    """The kind of run that is fetched for most subjects; of equals, the most finished volumes."""
    kinds = defaultdict(list)
    for run in runs:
        kinds[tuple(run.entities.get(name, "") for name in names)].append(run)

    def merit(kind: list[Run]) -> tuple[int | bool, ...]:
        entities = kind[0].entities
        return (
            len({run.subject for run in kind if is_file(run.path)}),
            len({run.subject for run in kind}),
            entities.get("desc") in ("clean", "denoised"),
            is_smoothed(kind[0].path),
            entities.get("space", "").startswith("MNI"),
        )

    return max(kinds.values(), key=merit)


def scalar(text: str) -> str:
    """Quoted wherever YAML needs it, inside brackets too."""
    listed = yaml.safe_dump([text], default_flow_style=True, allow_unicode=True, width=2**20)
    return listed.strip()[1:-1]
