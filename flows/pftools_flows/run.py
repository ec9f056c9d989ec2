"""What the tasks of one flow run share: the cache, the cluster and the way they report."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from prefect import get_run_logger

from pftools.compute.fanout import Execution
from pftools.compute.placement import with_device
from pftools.errors import DamagedStage
from pftools.progress import Progress, silent
from pftools.store.objects import patiently
from pftools.store.reasons import explain
from pftools.store.stages import Job, Jobs, Stage, Stored, ensure_all
from pftools.store.tallies import TallyShelf
from pftools.store.usage import using_cache
from pftools_flows import artifacts, display
from pftools_flows.orchestration import name_run, planned, stage_task, study_flow
from pftools_flows.relay import RelayedProgress, relay_to
from pftools_flows.settings import read_settings
from pftools_flows.study.fields import Study

if TYPE_CHECKING:
    from pftools_flows.cluster.workers import Workers

__all__ = ["Run", "planned", "stage_task", "study_flow"]


class Run(ExitStack):
    def __init__(self, study: Study) -> None:
        super().__init__()
        self.study = study
        self.finished: list[Stored] = []  # so far, for the report of a run that fails
        self.timings: dict[str, float | None] = {}  # seconds by title; None if it was cached
        self.reasons: dict[str, str] = {}  # why each step ran, by title
        self.settings = read_settings()
        self._during_stage = ExitStack()
        name_run(study.name)
        if self.settings.statistics_device != "cpu" and self.settings.is_local:
            from pftools.compute.devices import choose_device

            choose_device(self.settings.statistics_device)  # refuse it now, not after training
        self.cache = patiently(lambda: self.enter_context(using_cache(study.cache, study.output)))

    def __exit__(self, *raised: Any) -> None:
        super().__exit__(*raised)
        error = raised[1]
        if isinstance(error, Exception) and not isinstance(error, DamagedStage):
            from pftools_flows.publishing import publish_unfinished

            if report := publish_unfinished(self, error):
                display.show_note(f"What finished is kept, and reported in {report}")
            with suppress(Exception):  # the cause may be that the server is away
                artifacts.show_failure(self.study.name, error, report)

    def stage(
        self, title: str, stage: Stage, build: Callable[[Path, Progress], dict[str, Any] | None]
    ) -> Stored:
        """The finished stage, built here unless the cache has it."""

        def build_here(_: Jobs, progress: Progress) -> dict[str, Stored]:
            return {"": stage.ensure(lambda folder: build(folder, progress))}

        return self._complete(title, {"": (stage, build)}, build_here)[""]

    def stages(self, title: str, jobs: Jobs, device: str = "cpu") -> dict[str, Stored]:
        """Many small stages; the workers build those that the cache lacks."""

        def build(missing: Jobs, progress: Progress) -> dict[str, Stored]:
            with self._workers.for_blocks(device).as_current():
                return ensure_all(missing, progress, **with_device(device))

        return self._complete(title, jobs, build)

    def on_devices(self, title: str, jobs: Jobs) -> dict[str, Stored]:
        """Stages that each fill a GPU or a machine. Their builders take `progress`."""

        def build(missing: Jobs, progress: Progress) -> dict[str, Stored]:
            watched = _with_progress(missing, progress)
            if (devices := self._workers.for_devices()) is None:
                return {name: stage.ensure(builder) for name, (stage, builder) in watched.items()}
            client, placement = devices
            with client.as_current():
                return ensure_all(watched, silent, **placement)

        return self._complete(title, jobs, build)

    def on_device(self, title: str, job: Job) -> Stored:
        return self.on_devices(title, {"": job})[""]

    def fanned_out(self, progress: Progress) -> Execution:
        """For a builder that maps blocks over the cluster."""
        client = self._workers.for_blocks(self.settings.statistics_device)
        self._during_stage.enter_context(client.as_current())
        shelves = partial(TallyShelf.of, self.cache)
        return Execution(device=self.settings.statistics_device, progress=progress, shelves=shelves)

    def live_text(self, label: str) -> Callable[[str], None]:
        """Takes words as they settle, here or on a worker, and shows them in the terminal."""
        return relay_to(partial(display.show_text, label))

    def note(self, message: str) -> None:
        get_run_logger().info("%s", message)
        display.show_note(message)

    def warn(self, message: str) -> None:
        get_run_logger().warning("%s", message)
        display.show_warning(message)

    def report_cached(self, title: str) -> None:
        self.timings.setdefault(title, None)
        with display.stage_row(title, "cached"):
            get_run_logger().info("%s: cached.", title)

    @contextmanager
    def reporting(self, title: str) -> Iterator[Progress]:
        """Progress for the terminal and for the Prefect UI."""
        started = time.monotonic()
        with (
            display.stage_row(title) as in_terminal,
            artifacts.progress_artifact(self.study.name, title) as in_ui,
            self._during_stage,
        ):

            def progress(done: float, total: float) -> None:
                if total and is_running:  # a worker's last message may come late
                    in_terminal(done, total)
                    in_ui(done, total)

            is_running = True
            yield progress
            is_running = False
        self.timings[title] = time.monotonic() - started
        get_run_logger().info("%s: computed in %.1f s.", title, self.timings[title])

    def _complete(
        self, title: str, jobs: Jobs, build: Callable[[Jobs, Progress], dict[str, Stored]]
    ) -> dict[str, Stored]:
        found = {name: stored for name, (stage, _) in jobs.items() if (stored := stage.find())}
        missing = {name: job for name, job in jobs.items() if name not in found}
        stages = {name: stage for name, (stage, _) in jobs.items()}
        reason = explain(self.cache, self.study.output, title, stages, missing)
        if missing:
            self.reasons[title] = reason
            # On a first run, the terminal would say the same of every stage.
            say = get_run_logger().info if reason == "new" else self.note
            say(f"{title}: runs because: {reason}.")
            with self.reporting(title) as progress:
                found |= build(missing, progress)
        else:
            self.report_cached(title)
        self.finished += found.values()
        return {name: found[name] for name in jobs}

    @cached_property
    def _workers(self) -> Workers:
        """Made at first need, so that a run with nothing to compute imports and starts no Dask."""
        from pftools_flows.cluster.workers import Workers

        show = partial(artifacts.show_dashboard, self.study.name)
        return self.enter_context(Workers(self.settings, self.cache.root, self.note, show))


def _with_progress(jobs: Jobs, progress: Progress) -> Jobs:
    """Each builder reports its own share, from wherever it runs."""
    shares = dict.fromkeys(jobs, 0.0)

    def update(name: str, share: float) -> None:
        shares[name] = share
        progress(sum(shares.values()), len(shares))

    return {
        name: (stage, partial(builder, progress=RelayedProgress(relay_to(partial(update, name)))))
        for name, (stage, builder) in jobs.items()
    }
