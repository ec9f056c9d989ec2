"""What one person's recordings must satisfy, in any layout."""

from itertools import product

from pftools.encoding.stories import Recording, Subject
from pftools.errors import InputError
from pftools.inputs.locations import identity
from pftools.inputs.problems import Problems, listing
from pftools.inputs.words.overlap import is_given_away, phrases_of

MIN_VOLUMES = 10  # of any story
MIN_TEST_VOLUMES = 50  # the significance test drops the first 20
MIN_TRAINING_VOLUMES = 80  # two folds of a chunk each


def check_lengths(subject: Subject, tolerance: float, problems: Problems, notes: list[str]) -> None:
    """Of each story's responses against its transcript."""
    for recording in subject.recordings:
        with problems.catching(f"{subject.name}, story {recording.story.name}"):
            least = MIN_TEST_VOLUMES if recording in subject.test else MIN_VOLUMES
            _check_length(recording, least, tolerance)
    if shifted := [one.story.name for one in subject.recordings if _end_gap(one) > tolerance]:
        notes.append(
            f"The words of {listing(shifted, 5)} last as long as their responses, but end more "
            f"than {tolerance:g} s apart from them. Check that they share a clock."
        )


def check_training(subject: Subject, problems: Problems) -> None:
    """That there is enough of it, and that it holds no test story."""
    if sum(recording.grid.volumes for recording in subject.train) < MIN_TRAINING_VOLUMES:
        problems.add(
            f"{subject.name} has fewer than {MIN_TRAINING_VOLUMES} volumes to train on. "
            "Add stories."
        )
    files = {each: set(map(identity, each.files)) for each in subject.recordings}
    texts = {each: each.story.text for each in subject.recordings}
    phrases = {each: phrases_of([text]) for each, text in texts.items()}
    for test, train in product(subject.test, subject.train):
        shares_file = files[test] & files[train]
        if (
            shares_file
            or texts[test] == texts[train]
            or is_given_away(phrases[test], phrases[train])
        ):
            problems.add(
                f"the test story {test.story.name} is also in training, as "
                f"{train.story.name}: they have the same "
                f"{'responses' if shares_file else 'words'}. Exclude {train.story.name}."
            )


def _check_length(recording: Recording, least: int, tolerance: float) -> None:
    grid, story = recording.grid, recording.story
    if grid.volumes < least:
        raise InputError(
            f"{recording.files[0]} has {grid.volumes} volumes, and {least} are needed. "
            "Exclude the story."
        )
    first, last = story.words["onset"].min(), story.words["offset"].max()
    lasts_as_long = abs(grid.end - (last - first)) <= tolerance
    if _end_gap(recording) > tolerance and not (lasts_as_long and abs(first) < grid.end / 2):
        raise InputError(
            f"responses and transcript disagree in length: the {grid.volumes} volumes of "
            f"{recording.files[0]} end at {grid.end:.0f} s, but the words of "
            f"{story.transcript} run from {first:.0f} to {last:.0f} s. Check the files, the "
            "TR and the onset; exclude the story; or raise `length_tolerance`."
        )


def _end_gap(recording: Recording) -> float:
    return float(abs(recording.grid.end - recording.story.words["offset"].max()))
