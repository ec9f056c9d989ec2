"""Real clusters on loopback: their guard, their checks, their pools and their messages."""

import time
from functools import partial

import httpx
import pytest
from distributed import Event, LocalCluster, get_worker
from upath import UPath

import pftools
from pftools.compute.placement import abreast, whole_device, with_device
from pftools.compute.tasks import run_tasks
from pftools_flows.cluster import add_gpu_workers, connect
from pftools_flows.cluster.checks import check_workers
from pftools_flows.cluster.dashboard import dashboard_link
from pftools_flows.cluster.workers import Workers
from pftools_flows.relay import RelayedProgress, listen_on, relay_to
from pftools_flows.settings import Settings
from tests.flows.waiting import wait_for

pytestmark = pytest.mark.slow


class TestOnALocalCluster:
    @pytest.fixture(scope="class")
    @classmethod
    def client(cls):
        with connect(Settings(workers=1)) as client:
            listen_on(client)
            yield client

    def test_the_dashboard_opens_to_its_link_alone(self, client):
        link = dashboard_link(client)
        root = link.partition("/enter/")[0]
        assert root.startswith("http://127.0.0.1:")
        pages = ["status", "info/main/workers.html", "json/identity.json"]
        with httpx.Client(follow_redirects=True, trust_env=False, timeout=60) as browser:
            assert "bokeh" in browser.get(link).text
            assert {browser.get(f"{root}/{page}").status_code for page in pages} == {200}
            browser.cookies.clear()
            for page in ["", "status/ws", "enter/guess", "sitemap.json", *pages]:
                assert browser.get(f"{root}/{page}").status_code == 403

    def test_a_worker_that_cannot_do_the_work_is_named(self, client, tmp_path):
        (worker,) = client.nthreads()
        check_workers(client, [worker], tmp_path)
        assert list(tmp_path.iterdir()) == []
        # Each process has its own memory://, as each machine has its own /tmp.
        with pytest.raises(pftools.InputError, match=f"{worker} cannot read and write the cache"):
            check_workers(client, [worker], UPath("memory://cache"))
        client.run(exec, "import pftools; pftools.__version__ = '0.0.1'")
        with pytest.raises(pftools.InputError, match=r"has pftools 0\.0\.1, and this run has"):
            check_workers(client, [worker], tmp_path)
        client.run(exec, "import sys; sys.modules['pftools'] = None")
        with pytest.raises(pftools.InputError, match="lacks pftools"):
            check_workers(client, [worker], tmp_path)
        client.run(exec, "import sys; del sys.modules['pftools']")

    def test_a_long_task_reports_from_its_worker_and_stops_when_cancelled(self, client):
        def endless(progress):
            try:
                while True:
                    progress(1, 4)
                    time.sleep(0.05)
            finally:
                Event("stopped").set()

        shares = []
        future = client.submit(partial(endless, RelayedProgress(relay_to(shares.append))))
        assert wait_for(lambda: shares)[0] == 0.25
        assert not Event("stopped").is_set()
        future.cancel()
        assert Event("stopped").wait(20)

    def test_heavy_tasks_go_to_gpu_workers_and_else_to_any(self, client):
        def where(_):
            import os
            import time

            time.sleep(0.3)  # a worker that is always idle would get every task
            return get_worker().name, os.environ.get("CUDA_VISIBLE_DEVICES")

        assert {name for _, (name, _) in run_tasks(where, [1, 2], **whole_device(client))} == {0}
        add_gpu_workers(client, ["3", "5"])
        places = {place for _, place in run_tasks(where, range(4), **whole_device(client))}
        assert places == {("gpu-3", "3"), ("gpu-5", "5")}
        assert {place for _, place in run_tasks(where, range(8), **with_device("cuda"))} <= places
        assert with_device("cpu") == with_device(None) == {}
        assert (abreast("cuda"), abreast("cpu")) == (2, 3)


def test_a_manager_gives_each_pool_its_own_workers_on_demand(tmp_path, monkeypatch):
    def where(_):
        import os

        return os.environ["POOL"], os.environ.get("LATE_KEY")

    (tmp_path / "cluster.toml").write_text(
        'manager = "distributed.LocalCluster"\noptions = {threads_per_worker = 1}\n'
        'cpu = {maximum = 1, options = {env = {POOL = "cpu"}}}\n'
        'gpu = {maximum = 1, options = {env = {POOL = "gpu", LATE_KEY = ""}}}\n'
    )
    monkeypatch.setenv("LATE_KEY", "from a block")
    settings = Settings(cluster=tmp_path / "cluster.toml", secrets={"LATE_KEY": "block"})
    links = {}
    with Workers(settings, tmp_path, print, links.__setitem__) as workers:
        assert workers.for_blocks().scheduler.address.startswith("tls://127.0.0.1:")
        assert len(links) == 1  # no GPU is asked for until a stage needs one
        client, placement = workers.for_devices()
        with client.as_current():
            assert dict(run_tasks(where, [1], **placement)) == {1: ("gpu", "from a block")}
        assert dict(run_tasks(where, [1]))[1][0] == "cpu"
        assert workers.for_blocks("cuda") is client
    assert len(set(links.values())) == 2


def test_a_scheduler_without_workers_is_given_up(tmp_path):
    with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster:
        settings = Settings(scheduler=cluster.scheduler_address, wait_minutes=0.01)
        with (
            Workers(settings, tmp_path, print, print) as workers,
            pytest.raises(pftools.InputError, match="No worker joined"),
        ):
            workers.for_blocks()
