"""Fixtures that run the command as a user would. Their runs share one Prefect server."""

import functools
import os
import subprocess
import sys
from contextlib import ExitStack, contextmanager

import pytest


def start_command(*arguments, cwd=None, **environment):
    return subprocess.Popen(
        [sys.executable, "-m", "pftools_flows", *map(str, arguments)],
        env=os.environ | {name: str(value) for name, value in environment.items()},
        cwd=cwd,
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,  # as a terminal's job, which gets Ctrl-C as a group
    )


def read_until(process, words):
    """The first line of its output that holds these words."""
    for line in process.stdout:
        if words in line:
            return line.strip()
    pytest.fail(f"It ended without {words!r}: {process.stderr.read()[-3000:]}")


@contextmanager
def running_ui(home):
    with start_command("ui", "--port", 0, PFTOOLS_HOME=home) as process:
        try:
            yield read_until(process, "Prefect UI").split()[-1]
        finally:
            process.kill()


@pytest.fixture(scope="session")
def shared_home(tmp_path_factory):
    return tmp_path_factory.mktemp("home")


@pytest.fixture(scope="session")
def shared_ui(shared_home):
    """The URL of `pftools ui` in the shared home, which starts at the first call."""
    with ExitStack() as stack:
        yield functools.cache(lambda: stack.enter_context(running_ui(shared_home)))


@pytest.fixture(scope="session")
def start_pftools(shared_home, shared_ui):
    """Keywords are variables. With a PFTOOLS_HOME of its own, a run starts its own server."""

    def start(*arguments, **options):
        if arguments[0] in ("run", "demo", "serve") and "PFTOOLS_HOME" not in options:
            shared_ui()
        return start_command(*arguments, **{"PFTOOLS_HOME": shared_home} | options)

    return start


@pytest.fixture(scope="session")
def pftools_command(start_pftools):
    def run(*arguments, **options):
        with start_pftools(*arguments, **options) as process:
            try:
                printed = process.communicate()
            finally:
                process.kill()
        return subprocess.CompletedProcess(arguments, process.returncode, *printed)

    return run
