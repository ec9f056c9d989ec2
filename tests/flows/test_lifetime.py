"""How the commands that start processes end, and `pftools serve` and `pftools ui` at work."""

import os
import signal
import sqlite3
from contextlib import closing, contextmanager
from datetime import UTC, datetime

import httpx
import psutil
import pytest

from tests.commands import read_until
from tests.flows.api import Api
from tests.flows.tiny import encoding_study
from tests.flows.waiting import wait_for

pytestmark = pytest.mark.slow

HOSTILE = {"Origin": "http://page.example", "Access-Control-Request-Method": "POST"}


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """In which no server is on offer, so that each command starts its own."""
    return tmp_path_factory.mktemp("own-home")


@contextmanager
def leaving_nothing(process):
    """Yield a call that notes, and returns, what the command has started so far."""
    started = set()

    def look():
        started.update(psutil.Process(process.pid).children(recursive=True))
        return started

    try:
        yield look
    finally:
        process.kill()
        process.wait()
    _, alive = psutil.wait_procs(started, timeout=25)
    assert [each.cmdline() for each in alive if each.status() != psutil.STATUS_ZOMBIE] == []


def listening(processes):
    return {c.laddr for each in processes for c in each.net_connections() if c.status == "LISTEN"}


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_run_leaves_no_process(start_pftools, home, tmp_path, stop):
    # Nothing listens on this port: a run that used the user's own Prefect settings would fail.
    own = {"PFTOOLS_HOME": home, "PFTOOLS_WORKERS": 1, "PREFECT_API_URL": "http://127.0.0.1:9/api"}
    process = start_pftools("run", encoding_study(tmp_path), **own)
    with leaving_nothing(process) as look:
        read_until(process, "read the responses")
        addresses = listening([psutil.Process(process.pid), *look()])
        assert len(addresses) >= 4
        assert {address.ip for address in addresses} == {"127.0.0.1"}
        if stop == signal.SIGKILL:
            return
        for each in look() if stop == signal.SIGTERM else []:  # as a batch system does
            each.send_signal(stop)
        os.killpg(process.pid, stop)
        _, errors = process.communicate()
        assert (process.returncode, errors.partition(".")[0]) == (128 + stop, "Stopped"), errors
        assert errors.count("\n") == 1, errors
    with closing(sqlite3.connect(home / "prefect" / "prefect.db")) as database:
        query = "SELECT state_type FROM flow_run WHERE name = ?"
        assert database.execute(query, [tmp_path.name]).fetchall() == [("CRASHED",)]


def test_a_served_study_runs_on_request_and_a_web_page_cannot_ask(start_pftools, home, tmp_path):
    hour = (datetime.now(UTC).hour + 12) % 24  # not during the test; Tokyo is nine hours ahead
    arguments = ("--cron", f"0 {(hour + 9) % 24} * * *", "--timezone", "Asia/Tokyo", "--port", 0)
    study = encoding_study(tmp_path)
    process = start_pftools("serve", study, *arguments, PFTOOLS_HOME=home, PFTOOLS_WORKERS=1)
    with leaving_nothing(process) as look:
        url = read_until(process, "Prefect UI").split()[-1]
        password = (home / "prefect" / "password").read_text()
        assert password not in read_until(process, "Password")
        assert f"{(hour + 9) % 24:02}:00 JST" in read_until(process, "Serving")
        api = Api(url, password)
        assert {address.ip for address in listening(look())} == {"127.0.0.1"}
        with httpx.Client(base_url=url, headers=HOSTILE, trust_env=False) as page:
            assert page.post("/api/flows/filter").status_code in (401, 403)
            assert page.get("/api/admin/version").status_code == 401
            assert "access-control-allow-origin" not in page.options("/api/flows/filter").headers

        (deployment,) = api.post("deployments/filter")
        scheduled = wait_for(lambda: api.runs(deployment, "SCHEDULED"))
        assert all(f"T{hour:02}:00:00" in run["expected_start_time"] for run in scheduled)
        run = api.post(f"deployments/{deployment['id']}/create_flow_run")
        ended = api.ended(run)
        assert (ended["state_type"], ended["name"]) == ("COMPLETED", tmp_path.name), ended["state"]
        assert (tmp_path / "results" / "report.html").exists()
        assert "Findings" in [each["description"] for each in api.of_run("artifacts", run)]

        look()
        os.killpg(process.pid, signal.SIGINT)
        _, errors = process.communicate()
        assert process.returncode == 0
        assert "read the responses: runs because: new." in errors
        assert "Traceback" not in errors
    assert not (home / "prefect" / "password").exists()
