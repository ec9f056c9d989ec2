"""A study as a Prefect deployment that this process runs."""

import asyncio
import re
from collections.abc import Callable
from datetime import datetime
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from cronsim import CronSim, CronSimError

from pftools.errors import InputError
from pftools_flows.lifetime import mark_as_serving_command
from pftools_flows.study import kind_of
from pftools_flows.study.fields import Study


def check_schedule(cron: str | None, timezone: str) -> datetime | None:
    """The time of the next run, if there is a schedule."""
    try:
        now = datetime.now(ZoneInfo(timezone))
    except ZoneInfoNotFoundError, ValueError, OSError:
        raise InputError(
            f"--timezone {timezone!r} is unknown. Write it as Europe/Berlin."
        ) from None
    if cron is None:
        return None
    try:
        if len(cron.split()) != 5:  # libraries disagree on where a field of seconds goes
            raise CronSimError("Wrong number of fields")
        return next(CronSim(cron, now))
    except (CronSimError, StopIteration) as error:
        raise InputError(
            f"--cron {cron!r} is no schedule ({error}). Give the minute, hour, day, month and"
            ' weekday, in quotation marks: "0 2 * * *" is 2:00 every night.'
        ) from None


def serve_study(study: Study, cron: str | None, timezone: str, ready: Callable[[], None]) -> None:
    """Each run is a process of its own, and they follow each other."""
    from prefect.deployments.runner import EntrypointType
    from prefect.runner import Runner
    from prefect.schedules import Cron

    mark_as_serving_command()
    name = re.sub(r"[/%&<>]", "-", study.name)  # what Prefect refuses in a name
    runner = Runner(name, limit=1, query_seconds=3)

    async def serve() -> None:
        await runner.aadd_flow(
            kind_of(study.kind).load("flow"),
            name=name,
            schedules=[Cron(cron, timezone=timezone)] if cron else [],
            parameters={"study_file": str(study.source)},
            entrypoint_type=EntrypointType.MODULE_PATH,
        )
        ready()
        await runner.start(webserver=False)

    asyncio.run(serve())
