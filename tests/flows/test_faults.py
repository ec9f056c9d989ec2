"""What `study_flow`, `stage_task` and `Run` make of a fault, with a flow that has them on cue."""

import subprocess
import sys

import pytest

from tests.commands import read_until
from tests.flows.api import Api
from tests.flows.tiny import encoding_study
from tests.flows.waiting import wait_for

pytestmark = pytest.mark.slow

PROGRAM = """
import sys, time
from pftools.errors import DamagedStage, Unreachable
from pftools_flows import cli, commands, faults
from pftools_flows.commands.run import run_locally

faults.RETRY_DELAYS[0] = 0.1
cues = [Unreachable("away"), DamagedStage("flipped"), ZeroDivisionError("![a](http://x.example)")]

def start():
    from pftools_flows.run import Run, planned, stage_task, study_flow

    def build(folder, progress):
        print("Trying", flush=True)
        if sys.argv[2] == "endless":
            time.sleep(300)
        raise cues.pop(0)

    @stage_task
    def on_cue(run):
        run.stage("Sound", run.cache.stage("sound", 1, []), lambda *_: None)
        run.stage("Faulty", run.cache.stage("faulty", 1, []), build)

    @study_flow("on-cue")
    def flow(study_file: str) -> str:
        with Run(planned(study_file, "encoding").study) as run:
            on_cue(run)

    return flow("study.yaml")

commands.app.command(lambda mode: run_locally(start), name="cue")
cli.main()
"""


@pytest.fixture
def start(shared_home, shared_ui, tmp_path, monkeypatch):
    api = Api(shared_ui(), (shared_home / "prefect" / "password").read_text())
    monkeypatch.setenv("PFTOOLS_HOME", str(shared_home))
    encoding_study(tmp_path)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "cwd": tmp_path}
    processes = []

    def start(mode):
        processes.append(subprocess.Popen([sys.executable, "-c", PROGRAM, "cue", mode], **pipes))
        read_until(processes[0], "Trying")
        (run,) = api.post("flow_runs/filter", flow_runs={"name": {"any_": [tmp_path.name]}})
        return processes[0], api, run

    yield start
    processes[0].kill()


def test_an_outage_is_retried_damage_is_mended_and_a_bug_is_shown(start, tmp_path):
    process, api, run = start("faults")
    printed = process.stdout.read()
    assert (process.wait(), printed.count("Trying")) == (1, 2)
    assert "Warning: flipped" in printed
    assert "ZeroDivisionError" in (tmp_path / "results/unfinished/report.html").read_text()
    assert "ZeroDivisionError" in api.ended(run)["state"]["message"]
    (failure,) = [each for each in api.of_run("artifacts", run) if "fail" in str(each["key"])]
    assert r"\!\[a\]\(http\:" in failure["data"]

    def tries():
        ended = [task for task in api.of_run("task_runs", run) if task["state_type"] == "FAILED"]
        return len(ended) == 2 and sorted((task["name"], task["run_count"]) for task in ended)

    assert wait_for(tries) == [("On cue", 1), ("On cue", 2)]


def test_a_command_s_run_can_be_cancelled_in_prefect(start):
    process, api, run = start("endless")
    api.post(f"flow_runs/{run['id']}/set_state", state={"type": "CANCELLING"})
    assert process.wait(60) == 1
    errors = process.stderr.read()
    assert "cancelled" in errors
    assert "Traceback" not in errors
    assert api.ended(run)["state_type"] == "CANCELLED"
