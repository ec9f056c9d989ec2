"""The commands that keep running: the UI, and a study on a schedule."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from pftools_flows.commands import app, console

if TYPE_CHECKING:
    from pftools_flows.settings import Settings

_PORT = 4200


@app.command
def ui(*, port: int = _PORT) -> None:
    """Show the Prefect UI, with past and current runs, until Ctrl-C.

    Parameters
    ----------
    port
        Where it listens, on this machine's loopback address. 0 takes a free one.
    """
    from pftools_flows.settings import read_settings

    with _ui_shown(read_settings(), port) as is_ours:
        if is_ours:
            console.print("Ctrl-C ends it.")
            os.wait()  # the server is this command's only child
            raise OSError("Prefect's server has stopped. Run `pftools ui` again.")


@app.command
def serve(
    study: str, /, *, cron: str | None = None, timezone: str = "UTC", port: int = _PORT
) -> None:
    """Run a study on a schedule, and on request from the Prefect UI, until Ctrl-C.

    Parameters
    ----------
    study
        The study file. Each run reads it, and its inputs, anew.
    cron
        The schedule, such as "0 2 * * *" for 2:00 every night.
    timezone
        The schedule's time zone, such as Europe/Berlin.
    port
        Where the UI listens, unless one is running already.
    """
    from pftools_flows.credentials import load_secrets
    from pftools_flows.serving import check_schedule, serve_study
    from pftools_flows.settings import read_settings
    from pftools_flows.study import load_study

    settings, next_run = read_settings(), check_schedule(cron, timezone)
    if not settings.secrets:  # refuse it before a server starts, unless reading it may need one
        load_study(study)
    with _ui_shown(settings, port):
        load_secrets(settings.secrets)
        loaded = load_study(study)
        when = f"The next run is at {next_run:%Y-%m-%d %H:%M %Z}. " if next_run else ""
        ready = f"Serving {loaded.name}. {when}Start one under Deployments. Ctrl-C ends this."
        serve_study(loaded, cron, timezone, lambda: console.print(ready))


@contextmanager
def _ui_shown(settings: Settings, port: int) -> Iterator[bool]:
    """Yield whether the server is this command's own."""
    from pftools_flows.server import server_with_ui
    from pftools_flows.server.sharing import password_file

    with suppress(KeyboardInterrupt), server_with_ui(settings, port, console.print) as server:
        server.wait()
        console.print(f"Prefect UI: {server.url}")
        if not settings.server:
            file = password_file(settings.prefect_home)
            # A log file must not get it.
            console.print(
                f"Password:   {file.read_text() if console.is_terminal else f'in {file}'}"
            )
        yield server.is_ours
