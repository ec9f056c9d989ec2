"""What the tasks of one flow run share: the cache, the cluster and the way they report."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from prefect import flow, get_run_logger, task
from prefect.artifacts import create_progress_artifact, update_progress_artifact
from prefect.cache_policies import NO_CACHE

from pftools.compute.fanout import Execution
from pftools.compute.placement import whole_device
from pftools.compute.tasks import current_client
from pftools.progress import Progress
from pftools.store.stages import Cache, Jobs, Stage, Stored, ensure_all
from pftools_flows.display import show_warning, stage_row
from pftools_flows.settings import read_settings
from pftools_flows.study.fields import Study

# The stage cache decides what runs again, so Prefect's own stays off.
stage_task = task(cache_policy=NO_CACHE, persist_result=False)

_ARTIFACT_INTERVAL = 5.0  # seconds


def study_flow(name: str) -> Callable[[Callable[..., str]], Any]:
    """Make a flow of a function that takes `study_file` and returns the output folder."""
    return flow(name=name)


class Run(ExitStack):
    def __init__(self, study: Study) -> None:
        super().__init__()
        self.study = study
        self.cache = Cache(study.cache)
        self.finished: list[Stored] = []  # so far, for the report of a run that fails
        self.timings: dict[str, float | None] = {}  # seconds by title; None if it was cached
        self.settings = read_settings()
        if self.settings.statistics_device != "cpu" and not self.settings.scheduler:
            from pftools.compute.devices import choose_device

            choose_device(self.settings.statistics_device)  # refuse it now, not after training

    def stage(
        self, title: str, stage: Stage, build: Callable[[Path, Progress], dict[str, Any] | None]
    ) -> Stored:
        """The finished stage, built here unless the cache has it."""
        if found := stage.find():
            self.report_cached(title)
        else:
            with self.reporting(title) as progress:
                found = stage.ensure(lambda folder: build(folder, progress))
        self.finished.append(found)
        return found

    def stages(self, title: str, jobs: Jobs) -> dict[str, Stored]:
        """Many small stages; the workers build those that the cache lacks."""

        def build(missing: Jobs, progress: Progress) -> dict[str, Stored]:
            self._need_cluster()
            return ensure_all(missing, progress)

        return self._complete(title, jobs, build)

    def on_devices(self, title: str, jobs: Jobs) -> dict[str, Stored]:
        """Stages that each fill a GPU or a machine. Their builders take `progress`."""

        def build(missing: Jobs, progress: Progress) -> dict[str, Stored]:
            if self._has_other_devices():
                return ensure_all(missing, progress, **whole_device(current_client()))
            whole = Execution(progress=progress)
            return {
                name: stage.ensure(
                    partial(builder, progress=whole.share(at, len(missing)).progress)
                )
                for at, (name, (stage, builder)) in enumerate(missing.items())
            }

        return self._complete(title, jobs, build)

    def warn(self, message: str) -> None:
        get_run_logger().warning("%s", message)
        show_warning(message)

    def fanned_out(self, progress: Progress) -> Execution:
        self._need_cluster()
        return Execution(device=self.settings.statistics_device, progress=progress)

    def report_cached(self, title: str) -> None:
        self.timings.setdefault(title, None)
        with stage_row(title, "cached"):
            get_run_logger().info("%s: cached.", title)

    @contextmanager
    def reporting(self, title: str) -> Iterator[Progress]:
        """Progress for the terminal and for the Prefect UI."""
        started = reported = time.monotonic()
        artifact: Any = create_progress_artifact(0)

        def progress(done: float, total: float) -> None:
            nonlocal reported
            show(done, total)
            if time.monotonic() - reported > _ARTIFACT_INTERVAL:
                reported = time.monotonic()
                update_progress_artifact(artifact, 100 * done / total)

        with stage_row(title) as show:
            yield progress
        update_progress_artifact(artifact, 100)
        self.timings[title] = time.monotonic() - started
        get_run_logger().info("%s: computed in %.1f s.", title, self.timings[title])

    def _complete(
        self, title: str, jobs: Jobs, build: Callable[[Jobs, Progress], dict[str, Stored]]
    ) -> dict[str, Stored]:
        found = {name: stored for name, (stage, _) in jobs.items() if (stored := stage.find())}
        if missing := {name: job for name, job in jobs.items() if name not in found}:
            with self.reporting(title) as progress:
                found |= build(missing, progress)
        else:
            self.report_cached(title)
        self.finished += found.values()
        return {name: found[name] for name in jobs}

    def _has_other_devices(self) -> bool:
        """With one GPU or none, this process does as well as a worker, and can show progress."""
        from pftools_flows.cluster import add_gpu_workers, visible_gpus

        if self.settings.scheduler:
            self._need_cluster()
            return True
        if self.settings.device or len(gpus := visible_gpus()) < 2:
            return False
        self._need_cluster()
        add_gpu_workers(current_client(), gpus)
        return True

    def _need_cluster(self) -> None:
        """Start it at first need, so that a run with nothing to compute starts none."""
        if current_client() is None:
            from pftools_flows.cluster import connect

            self.enter_context(connect(self.settings))
