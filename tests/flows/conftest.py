import os
import subprocess
import sys

import pytest


@pytest.fixture(scope="session")
def start_pftools(tmp_path_factory):
    """Start the command as a user would, with a Prefect home that the tests share."""
    home = tmp_path_factory.mktemp("home")

    def start(*arguments, cwd=None, **environment):
        return subprocess.Popen(
            [sys.executable, "-m", "pftools_flows", *map(str, arguments)],
            env=os.environ | {"PFTOOLS_HOME": str(home)} | environment,
            cwd=cwd,
            text=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )

    return start


@pytest.fixture(scope="session")
def pftools_command(start_pftools):
    def run(*arguments, **options):
        process = start_pftools(*arguments, **options)
        printed = process.communicate()
        return subprocess.CompletedProcess(arguments, process.returncode, *printed)

    return run
