"""What a run shows in the Prefect UI: its progress, its dashboard and its main results."""

import base64
import contextvars
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from prefect.artifacts import (
    create_link_artifact,
    create_markdown_artifact,
    create_progress_artifact,
    create_table_artifact,
    update_progress_artifact,
)

from pftools.progress import Progress
from pftools.report.overview import Overview
from pftools.report.wording import as_markdown
from pftools_flows.display import statements_of

_INTERVAL = 2.0  # seconds


@contextmanager
def progress_artifact(study: str, title: str) -> Iterator[Progress]:
    """A thread keeps it current, so that a slow or absent server never holds the work up."""
    label = as_markdown(title)
    artifact: Any = create_progress_artifact(0, _key(study, title), f"{label}: 0%")
    percent, ended = 0.0, threading.Event()

    def progress(done: float, total: float) -> None:
        nonlocal percent
        percent = round(100 * done / total, 1)

    def send() -> None:
        sent, last = 0.0, False
        while not last:
            last = ended.wait(_INTERVAL)
            if (now := percent) != sent:
                with suppress(Exception):
                    update_progress_artifact(artifact, now, f"{label}: {int(now)}%")
                    sent = now

    sender = threading.Thread(target=contextvars.copy_context().run, args=[send], daemon=True)
    sender.start()
    try:
        yield progress
        percent = 100.0
    finally:
        ended.set()
        sender.join(_INTERVAL)


def show_dashboard(study: str, title: str, link: str) -> None:
    create_link_artifact(link, title, _key(study, title), "It is there while the run lasts.")


def show_results(study: str, overview: Overview, report: str) -> None:
    lists = [
        "\n".join([f"## {heading}", *(f"- {as_markdown(line)}" for line in lines)])
        for heading, lines in statements_of(overview).items()
    ]
    page = "\n\n".join([*lists, f"The whole report is {as_markdown(report)}"])
    create_markdown_artifact(page, _key(study, "findings"), "Findings")
    for title, rows in overview.tables.items():
        create_table_artifact(rows, _key(study, title), f"Table of {as_markdown(title)}")
    for caption, png in overview.pictures.items():
        image = f"![Map](data:image/png;base64,{base64.b64encode(png).decode()})"
        create_markdown_artifact(f"{image}\n\n{as_markdown(caption)}", _key(study, "map"), "Map")


def show_failure(study: str, error: BaseException, report: str | None) -> None:
    cause = [as_markdown(line) for line in f"{type(error).__name__}: {error}".splitlines()]
    rest = f"Finished stages are kept. They are reported in {as_markdown(report)}" if report else ""
    create_markdown_artifact("\n\n".join([*cause, rest]), _key(study, "failure"), "Why it failed")


def _key(study: str, title: str) -> str:
    """Prefect heads an artifact with its key, and lists under it those of a study's other runs."""
    return "-".join(re.findall("[a-z0-9]+", f"{title} {study}".lower()))[:200] or "pftools"
