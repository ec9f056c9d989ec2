"""The search over hyperparameters: Optuna proposes a round of trials, and anybody may run them.

Rounds have a fixed size, so the outcome does not depend on the number of workers. Only
development accuracy is ever seen.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import optuna
from optuna.trial import TrialState

from pftools.language.settings import SearchSettings, TrainingSettings

ROUND = 4


@dataclass(frozen=True)
class Trial:
    settings: TrainingSettings
    floors: tuple[float, ...]  # by epoch: it is pruned when its best accuracy is lower


@dataclass(frozen=True)
class Outcome:
    settings: TrainingSettings
    dev_accuracy: Sequence[float]  # by epoch
    pruned: bool


class Search:
    """Alternate `ask` and `tell` until `ask` returns nothing, then take `best`."""

    def __init__(self, start: TrainingSettings, space: SearchSettings) -> None:
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        self._start, self._choices = start, space.choices()
        everything = list(product(*(range(len(values)) for values in self._choices.values())))
        self._budget = min(space.trials, len(everything))
        self._shuffled = iter(np.random.default_rng(start.seed).permutation(everything).tolist())
        sampler = optuna.samplers.TPESampler(seed=start.seed, n_startup_trials=2 * ROUND)
        self._study = optuna.create_study(direction="maximize", sampler=sampler)
        # The settings without a search go first, so that a search can only improve on them.
        own = start.model_dump() | {"windows": (start.window, start.overlap)}
        if all(own[name] in choices for name, choices in self._choices.items()):
            self._study.enqueue_trial({n: c.index(own[n]) for n, c in self._choices.items()})
        self._running: dict[TrainingSettings, Any] = {}
        self.outcomes: list[Outcome] = []

    def ask(self) -> list[Trial]:
        tried = {outcome.settings for outcome in self.outcomes}
        while len(self._running) < min(ROUND, self._budget - len(tried)):
            trial = self._study.ask()
            settings = self._propose(trial)
            if settings in tried or settings in self._running:
                self._study.tell(trial, state=TrialState.FAIL)
                # The sampler would repeat itself, so the next trial is drawn at random.
                self._study.enqueue_trial(
                    dict(zip(self._choices, next(self._shuffled), strict=True))
                )
            else:
                self._running[settings] = trial
        return [Trial(settings, self._floors()) for settings in self._running]

    def tell(self, outcomes: Sequence[Outcome]) -> None:
        for outcome in outcomes:
            trial = self._running.pop(outcome.settings)
            if outcome.pruned:
                trial.report(max(outcome.dev_accuracy), len(outcome.dev_accuracy))
                self._study.tell(trial, state=TrialState.PRUNED)
            else:
                self._study.tell(trial, max(outcome.dev_accuracy))
        self.outcomes += outcomes

    @property
    def best(self) -> Outcome:
        """The first of those with the highest development accuracy."""
        return max(self.outcomes, key=lambda outcome: max(outcome.dev_accuracy))

    def _propose(self, trial: optuna.Trial) -> TrainingSettings:
        chosen = {
            name: choices[trial.suggest_categorical(name, range(len(choices)))]
            for name, choices in self._choices.items()
        }
        chosen["window"], chosen["overlap"] = chosen.pop("windows")
        return self._start.model_copy(update=chosen)

    def _floors(self) -> tuple[float, ...]:
        """The median rule: by epoch, the median of the earlier trials' best so far."""
        return tuple(
            float(np.median([max(outcome.dev_accuracy[:epochs]) for outcome in self.outcomes]))
            for epochs in range(1, self._start.max_epochs)
            if self.outcomes
        )
