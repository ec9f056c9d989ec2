"""A scheduled run on the whole stack: Prefect on PostgreSQL, a worker, Dask under TLS, and S3.

The screenshots are left in the test's temporary folder (pytest's --basetemp).
"""

import json
import os
import shutil
import subprocess
from contextlib import ExitStack, suppress
from types import SimpleNamespace

import httpx
import numpy as np
import psutil
import pytest
from distributed import Client, Security

import pftools
from pftools.inputs.locations import files_under
from pftools.store import objects
from tests.flows import tiny
from tests.flows.api import Api
from tests.flows.stack import DEPLOY, Stack, is_listening, postgres, postgres_programs
from tests.flows.waiting import wait_for
from tests.store.s3 import SECRET, s3  # noqa: F401

pytestmark = [
    pytest.mark.slow,
    pytest.mark.timeout(900),
    pytest.mark.skipif(
        not (postgres_programs() and shutil.which("chromium")) and not os.environ.get("CI"),
        reason="needs PostgreSQL and Chromium",
    ),
]


@pytest.fixture(scope="module")
def service(tmp_path_factory, start_pftools, s3):  # noqa: F811
    stack = Stack(tmp_path_factory.mktemp("service", numbered=False), s3)
    ports, folder = stack.ports, stack.folder
    with ExitStack() as running:
        password = stack.secrets["POSTGRES_PASSWORD"]
        running.enter_context(postgres(ports["postgres"], password, folder / "postgres.log"))
        for name in ("prefect", "scheduler", "dask-worker"):
            running.enter_context(stack.start(name))
        (folder / "study").mkdir()
        local = tiny.perspective_study(folder / "study")
        remote = s3.holding(local.parent)
        here = running.enter_context(start_pftools("run", local, PFTOOLS_WORKERS=1))
        running.callback(here.kill)
        wait_for(lambda: is_listening(ports["prefect"]))
        api = Api(stack.url, stack.secrets["PREFECT_API_AUTH_STRING"])

        # The flow gets the store's key from a block, and has a wrong one in its environment.
        kind = api.get("block_types/slug/secret")["id"]
        schemas = api.post(
            "block_schemas/filter", block_schemas={"block_type_id": {"any_": [kind]}}
        )
        block = {"block_type_id": kind, "block_schema_id": schemas[0]["id"]}
        api.post("block_documents/", name="store-key", data={"value": SECRET}, **block)
        variables = {
            "AWS_SECRET_ACCESS_KEY": "wrong",
            "PFTOOLS_SECRETS": "AWS_SECRET_ACCESS_KEY=store-key",
            "PREFECT_WORKER_QUERY_SECONDS": "1",
        }
        running.enter_context(stack.start("worker", "--limit", 1, **variables))
        wait_for(lambda: api.post("work_pools/filter"))
        deploy = ["prefect", "--no-prompt", "deploy", "--prefect-file", DEPLOY / "prefect.yaml"]
        schedule = ["--param", f"study_file={remote}/study.yaml", "--interval", "5"]
        there = {"env": stack.environment("worker"), "cwd": folder / "worker"}
        subprocess.run([*deploy, "--name", "perspective", *schedule], check=True, **there)
        (deployment,) = api.post("deployments/filter")
        (run,) = wait_for(lambda: api.runs(deployment, "PENDING", "RUNNING"))
        schedule = f"deployments/{deployment['id']}/schedules/{deployment['schedules'][0]['id']}"
        api.http.delete(schedule).raise_for_status()
        run = api.ended(run)
        assert run["state_type"] == "COMPLETED", run["state"]["message"]

        _, errors = here.communicate()
        assert here.returncode == 0, errors

        def start(study_file):
            path = f"deployments/{deployment['id']}/create_flow_run"
            return api.post(path, parameters={"study_file": str(study_file)})

        yield SimpleNamespace(
            stack=stack, api=api, run=run, local=local, remote=remote, start=start
        )


@pytest.fixture(scope="module")
def page(service):
    """A browser that has signed in. It may reach loopback only."""
    from playwright.sync_api import sync_playwright

    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-gpu"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
        page = browser.new_page(viewport={"width": 1300, "height": 1000})
        page.set_default_timeout(90_000)
        page.route(lambda url: not url.startswith("http://127.0.0.1:"), lambda call: call.abort())
        page.goto(service.api.url)
        page.locator("input[type=password]").fill(service.api.password)
        page.keyboard.press("Enter")
        page.get_by_role("link", name="Runs", exact=True).wait_for()
        yield page


def _sockets(process):
    with suppress(psutil.Error):  # it may have ended
        return process.net_connections()
    return []


def photograph(page, service, name):
    page.screenshot(path=service.stack.folder / f"{name}.png")


def test_the_scheduled_run_gives_the_local_run_s_numbers(service):
    assert service.run["auto_scheduled"]
    here = pftools.open_results(service.local.parent / "results")
    there = pftools.open_results(service.remote / "results")
    assert (here["group_encoding"]["p_fwer"] < 0.05).sum() >= 100
    for node in ("finetuning", "isc", "group_encoding", "classification", "distance"):
        for name, values in here[node].data_vars.items():
            if values.dtype.kind == "f":
                np.testing.assert_allclose(there[node][name], values, atol=1e-4, err_msg=name)
            else:
                np.testing.assert_array_equal(there[node][name], values, err_msg=name)


def test_a_browser_finds_the_run_its_stages_and_its_artifacts(service, page):
    page.get_by_role("link", name="Runs", exact=True).click()
    page.get_by_role("tab", name="Flow Runs", exact=True).wait_for()
    page.get_by_role("link", name=tiny.NAME).first.click()
    page.get_by_role("tab", name="Artifacts").wait_for()  # the list has a tab of task runs too
    page.get_by_role("tab", name="Task Runs").click()
    page.get_by_role("link", name="Fine tune").wait_for()
    photograph(page, service, "run")
    page.get_by_role("tab", name="Artifacts").click()
    page.get_by_text("Fine-tune the models: 100%").wait_for()
    photograph(page, service, "artifacts")
    for key, shown in [
        ("accuracy", page.get_by_role("cell", name="ghost").first),
        ("clusters", page.get_by_role("cell", name="64", exact=True).first),
        ("findings", page.get_by_text("Selected 64 of 512 voxels").first),
        ("map", page.get_by_role("img", name="Map")),
    ]:
        page.get_by_text(f"{key}-tiny").click()
        shown.wait_for()
        photograph(page, service, key)
        assert key != "map" or shown.evaluate("image => image.naturalWidth") > 300
        page.go_back()


def test_no_secret_is_stored_or_shown(service):
    api, run = service.api, service.run
    told = [run, *(api.of_run(what, run) for what in ("logs", "artifacts", "task_runs"))]
    assert "Read the scans: runs because: new." in [line["message"] for line in told[1]]
    output = service.remote / "results"
    texts = [
        json.dumps(told).encode(),
        *objects.read_all([output / n for n in files_under(output)]),
    ]
    texts += [log.read_bytes() for log in service.stack.folder.glob("*.log")]
    for secret in (SECRET, api.password.partition(":")[2]):
        assert not any(secret.encode() in text for text in texts)


def test_nothing_answers_beyond_loopback_or_without_its_secret(service):
    listeners = {
        each.laddr.ip: process.cmdline()
        for process in psutil.Process().children(recursive=True)
        for each in _sockets(process)
        if each.status == "LISTEN"
    }
    assert listeners.keys() == {"127.0.0.1"}, listeners
    stack = service.stack
    for url in (
        f"{stack.url}/api/admin/settings",
        f"http://127.0.0.1:{stack.ports['board']}/status",
    ):
        assert httpx.get(url, trust_env=False).status_code in (401, 403)
    with pytest.raises(OSError):  # noqa: PT011
        Client(stack.scheduler, security=Security.temporary(), timeout=2)


def test_bad_input_shows_its_cause_and_is_not_retried(service):
    study = service.local.read_text().replace("people.csv", "persons.csv")
    objects.write(service.remote / "typo.yaml", study.encode())
    run = service.api.ended(service.start(service.remote / "typo.yaml"))
    assert (run["state_type"], run["name"]) == ("FAILED", "typo")
    assert "persons.csv does not exist" in run["state"]["message"]
    assert "Retry" not in json.dumps(service.api.of_run("logs", run))


def test_a_run_is_watched_and_cancelling_it_stops_the_cluster(service, page):
    api, keys = service.api, service.stack.folder / "secrets"
    # A model that learns would end the training, and the run could be between stages when asked.
    endless = "max_epochs: 50000\n    patience: 50000\n    learning_rate: 1.0e-30"
    study = service.local.read_text().replace("max_epochs: 2", endless)
    objects.write(service.remote / "long.yaml", study.encode())
    run = service.start(service.remote / "long.yaml")

    def artifact(start):
        return next(
            (a for a in api.of_run("artifacts", run) if str(a["key"]).startswith(start)), {}
        )

    wait_for(lambda: 0 < artifact("fine-tune").get("data", 0) < 100)
    page.goto(artifact("dask-dashboard")["data"].partition("](")[2].rstrip(")"))
    page.get_by_text("Workers").first.wait_for()
    page.wait_for_timeout(3000)
    photograph(page, service, "dashboard")
    page.goto(f"{api.url}/v2/runs/flow-run/{run['id']}?tab=Artifacts")
    page.get_by_text("Fine-tune the models: ").wait_for()
    photograph(page, service, "progress")

    cert, key = str(keys / "dask.crt"), str(keys / "dask.key")
    security = Security(tls_ca_file=cert, tls_client_cert=cert, tls_client_key=key)
    with Client(service.stack.scheduler, security=security) as client:

        def executing():
            return client.run(lambda dask_worker: dask_worker.state.executing_count).values()

        assert len(executing()) == 2
        assert any(executing())
        api.post(f"flow_runs/{run['id']}/set_state", state={"type": "CANCELLING"})
        assert api.ended(run)["state_type"] == "CANCELLED"
        wait_for(lambda: not any(executing()), 30)
    assert artifact("fine-tune")["data"] < 100
