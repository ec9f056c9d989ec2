"""Writing and checking a study file."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from pftools.errors import InputError
from pftools_flows.commands import app, console


@app.command
def init(
    kind: str = "perspective",
    file: Path = Path("study.yaml"),
    /,
    *,
    dataset: Annotated[str | None, Parameter(name="--from")] = None,
) -> None:
    """Write a commented study file.

    Parameters
    ----------
    kind
        The kind of study: perspective, encoding, questions or decoding.
    file
        Where to write it. An existing file is never replaced.
    dataset
        Fill it in from the dataset in this folder or at this URL.
    """
    from pftools.inputs.locations import as_path
    from pftools_flows.study.kinds import kind_of, study_template

    if dataset is None:
        template = study_template(kind)
    else:
        template = kind_of(kind).load("template_from")(as_path(dataset), file)
    try:
        with file.open("x", encoding="utf-8") as created:
            created.write(template)
    except OSError as error:
        raise InputError(
            f"Cannot create {file}: {error.strerror}. Name another, as in"
            f" `pftools init {kind} other.yaml`."
        ) from None
    console.print(f"Wrote {file}. Fill it in, then run `pftools check {file}`.")


@app.command
def check(study: str, /) -> None:
    """Validate a study file and its inputs, and say what would run.

    Parameters
    ----------
    study
        The study file, as a path or a URL.
    """
    from pftools_flows.study import kind_of, load_study

    loaded = load_study(study)
    kind = kind_of(loaded.kind)
    console.print(kind.load("describe")(kind.load("plan")(loaded)))


@app.command
def options() -> None:
    """Print every option of a study file, as Markdown."""
    from pftools_flows.study.reference import reference

    console.print(reference(), end="")
