"""Asking a language model outside a study: for questions, and for a corpus's labels."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter, validators

from pftools.errors import InputError
from pftools.progress import Progress
from pftools_flows.commands import app, console

if TYPE_CHECKING:
    from pftools.language.questions.source import Source

Positive = Annotated[int, Parameter(validator=validators.Number(gte=1, lte=100_000))]
Seed = Annotated[int, Parameter(validator=validators.Number(gte=0, lt=2**31))]


@app.command
def questions(
    topic: str,
    /,
    *,
    model: str,
    endpoint: str | None = None,
    count: Positive = 20,
    output: str = "questions.txt",
    seed: Seed = 0,
) -> None:
    """Have a language model write yes/no questions on a topic, with near-duplicates merged.

    Parameters
    ----------
    topic
        What the questions should be about, such as "moving through space".
    model
        A Hugging Face name or folder, or the model's name at the endpoint.
    endpoint
        The address of an OpenAI-compatible server. Any key is read from PFTOOLS_ENDPOINT_KEY.
    count
        How many questions to aim for.
    output
        The file or URL to write, for a study's `questions`. An existing file is never replaced.
    seed
        Seeds the sampling.
    """
    from pftools.inputs.locations import absolute, is_there
    from pftools.store import objects
    from pftools.store.output import check_writable

    source, file = _source(model, endpoint), absolute(output)
    if is_there(file):
        raise InputError(f"{output} exists. Name another file with --output.")
    check_writable(file.parent)
    from pftools.language.questions.generation import generate_questions, question_file

    with _working("Write questions") as (device, progress):
        found = generate_questions(
            topic, count, source, seed=seed, device=device, progress=progress
        )
    objects.write(file, question_file(found, topic, source).encode())
    console.print("\n".join(found))
    merged = sum(map(len, found.values()))
    console.print(
        f"\nWrote {len(found)} questions to {output}; {merged} more were merged into them."
    )


@app.command
def label(
    stories: str,
    /,
    *,
    ask: Annotated[list[str], Parameter(negative=())],
    model: str = "",
    endpoint: str | None = None,
    answers: str | None = None,
    output: str = "corpus",
    words: Positive = 300,
    certainty: Annotated[float, Parameter(validator=validators.Number(gte=0.5, lte=1))] = 0.5,
    check: Positive = 20,
    seed: Seed = 0,
) -> None:
    """Sort a folder of stories into a model-labelled corpus for a perspective study.

    Parameters
    ----------
    stories
        A folder with a text file for each story.
    ask
        A label and its question, as "cheating=Is this about an affair?". Repeat it for more.
    model
        A Hugging Face name or folder, or the model's name at the endpoint.
    endpoint
        The address of an OpenAI-compatible server. Any key is read from PFTOOLS_ENDPOINT_KEY.
    answers
        Instead of a model: a table with the column `text`, and one for each question.
    output
        The folder or URL for the corpus, the sample to check, and the stored answers.
    words
        How much of each story's beginning the model reads.
    certainty
        Leave out a story unless every answer is at least this sure.
    check
        How many stories of each label to set aside for you to check.
    seed
        Seeds the choice of those.
    """
    from pftools.inputs.locations import absolute
    from pftools_flows.labelling import Labelling

    labelling = Labelling(_source(model, endpoint, answers), ask, words, certainty, check, seed)
    with _working("Label the stories") as (device, progress):
        console.print(labelling.run(absolute(stories), absolute(output), device, progress))


def _source(model: str, endpoint: str | None, answers: str | None = None) -> Source:
    from pydantic import ValidationError

    from pftools.inputs.locations import absolute
    from pftools.language.questions.settings import EndpointSettings
    from pftools.language.questions.source import Source

    try:
        settings = None if endpoint is None else EndpointSettings(url=endpoint)
    except ValidationError as invalid:
        reason = invalid.errors()[0]["msg"].removeprefix("Value error, ")
        raise InputError(f"--endpoint {reason}.") from None
    source = Source(model, settings, absolute(answers) if answers else None)
    source.check()
    return source


@contextmanager
def _working(title: str) -> Iterator[tuple[str | None, Progress]]:
    from pftools_flows.display import stage_row, terminal_display
    from pftools_flows.settings import read_settings

    with terminal_display(console), stage_row(title) as progress:
        yield read_settings().device, progress
