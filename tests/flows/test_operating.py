"""What an operator sets, and what a failure means. Nothing here starts a server."""

import errno
import io
import pickle
import socket
import sqlite3
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel
from rich.console import Console

from pftools.errors import DamagedStage, InputError, Unreachable
from pftools_flows import display
from pftools_flows.cluster import connect
from pftools_flows.cluster.file import read_cluster_file
from pftools_flows.faults import is_passing, wording
from pftools_flows.fetching import fetch_all
from pftools_flows.relay import relay_to
from pftools_flows.server import sharing
from pftools_flows.server.launch import launched
from pftools_flows.serving import check_schedule
from pftools_flows.settings import Settings, read_settings
from tests.flows.waiting import wait_for


def caused(error, cause):
    error.__cause__ = cause
    return error


def test_only_what_may_pass_is_retried():
    from distributed import KilledWorker
    from distributed.comm import CommClosedError

    passing = [Unreachable(), TimeoutError(), CommClosedError(), KilledWorker("task", None, 3)]
    assert all(map(is_passing, [*passing, caused(RuntimeError(), ConnectionResetError())]))
    lasting = [caused(InputError(), TimeoutError()), OSError(errno.ENOSPC, ""), DamagedStage()]
    assert not any(map(is_passing, [*lasting, ZeroDivisionError(), PermissionError()]))


def test_a_full_disk_gets_a_sentence_and_a_bug_keeps_its_traceback():
    assert "full at /data/x" in wording(OSError(errno.ENOSPC, "", "/data/x"))
    assert "disk is full:" in wording(sqlite3.OperationalError("database or disk is full"))
    assert wording(KeyError("x")) is None


@pytest.mark.parametrize(
    ("variables", "words"),
    [
        ({"SERVER": "https://me:hunter2@host/api"}, "PFTOOLS_SERVER: Give a URL"),
        ({"SECRETS": "hunter2"}, "PFTOOLS_SECRETS: Write VARIABLE=block-name"),
        ({"SCHEDULER": "tls://hunter2:1", "CLUSTER": "a.toml"}, "both set"),
        ({"WORKERS": "hunter2"}, "PFTOOLS_WORKERS"),
    ],
)
def test_a_bad_setting_is_named_and_its_value_is_not(monkeypatch, variables, words):
    for name, value in variables.items():
        monkeypatch.setenv(f"PFTOOLS_{name}", value)
    with pytest.raises(InputError, match=words) as raised:
        read_settings()
    assert "hunter2" not in str(raised.value)


class Exposed:
    """Says that it listens on a network, without TLS."""

    scheduler_address, closed = "tcp://10.0.0.1:8786", []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.closed.append(self)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("manager: yaml", "not valid TOML"),
        ('manager = "a.B"', "cpu: Field required"),
        ('manager = "a.B"\ncpu = {minimum = 3, maximum = 2}', "minimum is above maximum"),
        ('manager = "a.B"\ncpu = {maximum = 2, optoins = {}}', "cpu.optoins"),
        ('manager = "absent.Cluster"\ncpu = {maximum = 2}', "cannot be loaded"),
        ('manager = "dask_jobqueue.SLURMCluster"\ncpu = {maximum = 2}', "cores and memory"),
        (f'manager = "{__name__}:Exposed"\ncpu = {{maximum = 2}}', "has no TLS"),
    ],
)
def test_a_bad_cluster_file_is_refused(tmp_path, text, words):
    (tmp_path / "cluster.toml").write_text(text)
    settings = Settings(cluster=tmp_path / "cluster.toml", home=tmp_path)
    with pytest.raises(InputError, match=words), connect(settings):
        pass
    assert "TLS" not in words or Exposed.closed


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_cluster_file_is_read_as_windows_saves_it(tmp_path, encoding):
    text = '# für alle\r\nmanager = "a.B"\r\n[cpu]\r\nmaximum = 2\r\n'
    (tmp_path / "cluster.toml").write_bytes(text.encode(encoding))
    assert read_cluster_file(tmp_path / "cluster.toml").cpu.maximum == 2


@pytest.mark.parametrize(
    ("cron", "zone"),
    [("0 2 * *", "UTC"), ("0 2 30 2 *", "UTC"), ("* * * * * *", "UTC"), ("", "UTC"), (None, "Ulm")],
)
def test_a_bad_schedule_is_refused(cron, zone):
    with pytest.raises(InputError, match="--cron" if zone == "UTC" else "--timezone"):
        check_schedule(cron, zone)


def test_a_port_that_is_taken_is_refused(tmp_path):
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        pytest.raises(InputError, match="another --port"),
        launched(tmp_path, taken.getsockname()[1]),
    ):
        pass


def test_a_server_on_offer_waits_for_its_runs_and_a_dead_one_is_not_used(tmp_path):
    said, offer = [], sharing.offered
    with ThreadPoolExecutor(1) as ui:  # locks belong to their thread
        serving = offer(tmp_path, "url", "password", said.append)
        ui.submit(serving.__enter__).result()
        files = {path: path.read_bytes() for path in tmp_path.iterdir()}
        assert (tmp_path / "password").stat().st_mode & 0o077 == 0
        with sharing.borrowed(tmp_path) as found:
            assert found == ("url", "password")
            ending = ui.submit(serving.__exit__, None, None, None)
            wait_for(lambda: said, 10)
            assert not ending.done()
        ending.result(10)
    for path, content in files.items():  # as kill -9 leaves them
        path.write_bytes(content)
    with sharing.borrowed(tmp_path) as found:
        assert found is None
        assert not list(tmp_path.glob("users/*")), "its own server would wait for it at the end"


def test_downloads_are_found_at_any_depth():
    class Part(BaseModel):
        name: str
        parts: dict[str, list[Part]] = {}

        def fetch(self):
            return [self.name]

    study = Part(name="a", parts={"x": [Part(name="b", parts={"y": [Part(name="c")]})]})
    assert list(fetch_all(study)) == ["a", "b", "c"]


@given(
    st.lists(st.lists(st.sampled_from(["so", "[red]", "neighbourhood", "\x1b[2J"]), max_size=30))
)
def test_live_text_shows_every_word_once_and_as_text(batches):
    screen = io.StringIO()
    say = pickle.loads(pickle.dumps(relay_to(lambda words: display.show_text("S1", words))))
    with display.terminal_display(Console(file=screen, width=200)), display.stage_row("Decode"):
        for words in batches:
            say(" ".join(words))
    *lines, last = screen.getvalue().splitlines()
    shown = [word for line in lines for word in line.removeprefix("S1: ").split()]
    assert shown == [word.lstrip("\x1b") for words in batches for word in words]
    assert last.startswith("Decode: ")
