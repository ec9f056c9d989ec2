"""What users wait for when there is nothing to compute.

    python -m benchmarks.overhead STUDY

STUDY is run first, if it has not been; `pftools demo` makes one. Each figure is the shortest of
some runs, taken in turns. Processor time counts the servers that a command starts.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PFTOOLS = ["-m", "pftools_flows"]
EMPTY_FLOW = ["-c", "from prefect import flow; flow(lambda: None)()"]


def isolated(home):
    """An environment with Prefect homes of its own, and without telemetry."""
    return {k: v for k, v in os.environ.items() if not k.startswith("PREFECT_")} | {
        "PFTOOLS_HOME": str(home),
        "PREFECT_HOME": f"{home}/peer",
        "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
        "DO_NOT_TRACK": "1",
        "PREFECT_SERVER_EPHEMERAL_STARTUP_TIMEOUT_SECONDS": "300",
    }


def cost(arguments, environment, check=True, shown=False):
    """Wall and processor seconds of a Python process."""

    def clocks():
        used = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.perf_counter(), used.ru_utime + used.ru_stime

    before = clocks()
    subprocess.run(
        [sys.executable, *arguments], env=environment, check=check, capture_output=not shown
    )
    return [end - start for start, end in zip(before, clocks(), strict=True)]


def compare(title, ours, peer_name, peer, environment, repeats):
    turns = [(cost(ours, environment), cost(peer, environment)) for _ in range(repeats)]
    cells = []
    for clock in range(2):
        own, other = (min(turn[side][clock] for turn in turns) for side in range(2))
        cells.append(f"{own:.2f} s / {other:.2f} s = {own / other:.2f}")
    print("|", " | ".join([title, peer_name, *cells]), "|", flush=True)


def compare_runs(study, home, environment, repeats):
    rerun = [*PFTOOLS, "run", study]
    for arguments in (rerun, EMPTY_FLOW):  # the first of each makes a database
        cost(arguments, environment)
    compare("Unchanged re-run", rerun, "Empty Prefect flow", EMPTY_FLOW, environment, repeats)

    command = [sys.executable, *PFTOOLS, "ui", "--port", "0"]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as ui:
        try:
            url = ui.stdout.readline().split()[-1]
            password = (home / "prefect" / "password").read_text()
            shared = {"PREFECT_API_URL": f"{url}/api", "PREFECT_API_AUTH_STRING": password}
            title = "The same, beside `pftools ui`"
            compare(
                title, rerun, "The same, on that server", EMPTY_FLOW, environment | shared, repeats
            )
        finally:
            ui.terminate()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        environment = isolated(home)
        print("| Task | Against | Wall time | Processor time |\n|---|---|---|---|")
        for title, arguments in [
            ("`import pftools`", ["-c", "import pftools"]),
            ("`pftools --help`", [*PFTOOLS, "--help"]),
        ]:
            numpy = ["-c", "import numpy"]
            compare(title, arguments, "`import numpy`", numpy, environment, 5 * options.repeats)
        compare_runs(options.study, Path(home), environment, options.repeats)


if __name__ == "__main__":
    main()
