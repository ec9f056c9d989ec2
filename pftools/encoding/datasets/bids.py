"""A BIDS dataset with preprocessed runs, in which each task is a story."""

import math
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from statistics import median_high
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from pftools.encoding.datasets.runs import in_dataset_terms, naming_dataset_options
from pftools.encoding.datasets.scanned import Hearing, ScannedDataset
from pftools.errors import InputError
from pftools.inputs.bids.dataset import confounds_of, sidecars_of
from pftools.inputs.bids.events import Playback, events_of, playback_of
from pftools.inputs.bids.runs import Run, find_runs, narrow_runs, raw_root, require_one_kind
from pftools.inputs.exclusions import Exclusions
from pftools.inputs.fields import UserPath
from pftools.inputs.locations import as_path
from pftools.inputs.options import ClockTime, Name
from pftools.inputs.problems import Problems, listing
from pftools.inputs.scans.options import BidsOptions, Excluded

_STORY = "{story}"


def _one_per_story(pattern: Path) -> Path:
    if _STORY not in str(pattern):
        raise ValueError(f"names one file for all stories. Write {_STORY} where the name goes")
    return pattern


PerStory = Annotated[UserPath, AfterValidator(_one_per_story)]


class Bids(BidsOptions, ScannedDataset):
    layout: Literal["bids"] = "bids"
    words: PerStory
    """Each story's timed words, on the audio's clock, as in `"stimuli/{story}.TextGrid"`"""
    audio: PerStory | None = None
    """Each story's WAV file, likewise; by default the `stim_file` of `events.tsv`"""
    event: Name | None = None
    """The `trial_type` at which the audio starts; by default, the first event that plays the
    story's `stim_file`"""
    onset: ClockTime | None = None
    """How far into every scan the audio starts, in place of `events.tsv`"""
    runs: Literal["repeats", "stories"] | None = None
    """What several runs of one task are. Required unless they all play one `stim_file`."""
    exclude_runs: Excluded = Field(default_factory=list)
    """Subjects, runs, or files that list them"""

    def list_stories(self) -> dict[str, list[str]]:
        return {subject: sorted(own) for subject, own in self._found[0].items()}

    def hearings(self, subject: str, stories: Sequence[str], notes: list[str]) -> list[Hearing]:
        (runs, excluded), problems, hearings = self._found, Problems(), []
        notes += map(in_dataset_terms, excluded)
        require_one_kind([run for story in stories for run in runs[subject][story]])
        for story in stories:
            with problems.catching():
                self._require_repeats(runs[subject][story])
                hearings += [self._hearing(story, run, notes) for run in runs[subject][story]]
        problems.raise_any()
        return hearings

    def story_files(self, story: str) -> tuple[Path, Path | None]:
        words = as_path(str(self.words).replace(_STORY, story))
        chosen = (own for name, own in self._found[0].items() if name in (self.subjects or [name]))
        played = ({self._played(run).file for run in own.get(story, ())} - {""} for own in chosen)
        heard = list(filter(None, played))
        stimuli = set.intersection(*heard) if heard else set()
        if heard and not stimuli:
            raise InputError(
                "its listeners heard different recordings: "
                f"{listing(sorted(set().union(*heard)))}. Exclude it, choose `subjects` who "
                "heard one of them, or use a manifest."
            )
        if self.audio:
            return words, as_path(str(self.audio).replace(_STORY, story))
        return words, self._raw / "stimuli" / min(stimuli) if stimuli else None

    @property
    def _raw(self) -> Path:
        return raw_root(self.root)

    @cached_property
    def _found(self) -> tuple[dict[str, dict[str, list[Run]]], list[str]]:
        """The runs by subject and story, and the notes on exclusions."""
        with naming_dataset_options():
            runs = narrow_runs(find_runs(self.root, self.derivative, own_spaces=True), self.wanted)
            kept, notes = Exclusions(self.exclude_runs).apply([(r.subject, r.path) for r in runs])
        found: dict[str, dict[str, list[Run]]] = defaultdict(dict)
        for run in (runs[at] for at in kept):
            story, number = run.entities["task"], run.entities.get("run")
            if self.runs == "stories" and number:
                story += f"_run-{number}"
            found[run.subject].setdefault(story, []).append(run)
        return dict(found), notes

    @cached_property
    def _events(self) -> dict[Path, Playback]:
        """Those read so far, by run."""
        return {}

    def _played(self, run: Run) -> Playback:
        if run.path not in self._events:
            played = Playback(math.nan, 0, "")
            # Beside `onset`, events only name the recording, and need not be readable.
            with naming_dataset_options() if self.onset is None else suppress(InputError):
                if events := events_of(run, self._raw):
                    played = playback_of(events, self.event)
            self._events[run.path] = played
        return self._events[run.path]

    def _audio_start(self, story: str, run: Run, notes: list[str]) -> float:
        """A story lies at one place in its recording. Where a scan began late, as two of
        Narratives' did, only the story's own event shows it."""
        if math.isnan((own := self._played(run)).story):
            raise InputError(
                f"{run.path.name} has no events.tsv, so the audio's start is unknown. Add it, or "
                "give `dataset.onset`."
            )
        usual = self._usual_lead(story, own.file) if own.file else own.lead
        if abs(usual - own.lead) > 0.05:
            notes.append(
                f"In {run.path.name} the story starts {own.lead:g} s after the first event of its "
                f"recording, and in most runs {usual:g} s. It is aligned by the story's event."
            )
        return own.story - usual

    @cached_property
    def _usual_leads(self) -> dict[tuple[str, str], float]:
        return {}

    def _usual_lead(self, story: str, recording: str) -> float:
        if (story, recording) not in self._usual_leads:
            leads = []
            for run in (each for heard in self._found[0].values() for each in heard.get(story, ())):
                with suppress(InputError):
                    if (played := self._played(run)).file == recording:
                        leads.append(played.lead)
            self._usual_leads[story, recording] = median_high(leads)
        return self._usual_leads[story, recording]

    def _hearing(self, story: str, run: Run, notes: list[str]) -> Hearing:
        onset = self._audio_start(story, run, notes) if self.onset is None else self.onset
        tables = confounds_of(run, self._raw), sidecars_of(run, self._raw)
        return Hearing(run.subject, story, run.path, onset, *tables)

    def _require_repeats(self, runs: Sequence[Run]) -> None:
        """The parts of a long story must not be averaged as if they were hearings of one."""
        if len(runs) == 1:
            return
        names = listing((run.path.name for run in runs), 3)
        if len({(run.entities.get("ses"), run.entities.get("run")) for run in runs}) < len(runs):
            raise InputError(f"{names} are versions of one run. Choose with `dataset.entities`.")
        stimuli = {self._played(run).file for run in runs}
        if self.runs != "repeats" and (len(stimuli) > 1 or stimuli == {""}):
            raise InputError(
                f"{names} are of one task, and their events name no common `stim_file`. Set "
                "`dataset.runs` to `repeats` if they are hearings of one story, or to `stories` "
                "if each run number has its own."
            )
