"""A real S3 server on loopback. Import the fixture `s3` into a test module to use it."""

import json
import os
import shutil
import socket
import subprocess
import time
import uuid
from contextlib import ExitStack, contextmanager

import pytest

from pftools.inputs.locations import as_path, files_under
from pftools.store import objects

KEY, SECRET = "dummy-key", "dummy-secret-6f1c"


def _free_ports(count):
    with ExitStack() as stack:
        sockets = [stack.enter_context(socket.socket()) for _ in range(count)]
        for each in sockets:
            each.bind(("127.0.0.1", 0))
        return [each.getsockname()[1] for each in sockets]


class S3Server:
    """SeaweedFS. `stop` and `start` make an outage, and keep its data and its port."""

    def __init__(self, folder):
        self.folder = folder
        parts = [f"{p}.port{g}" for p in ("s3", "master", "volume", "filer") for g in ("", ".grpc")]
        self.ports = dict(zip(parts, _free_ports(len(parts)), strict=True))
        self.endpoint = f"http://127.0.0.1:{self.ports['s3.port']}"
        self.environment = {
            "AWS_ACCESS_KEY_ID": KEY,
            "AWS_SECRET_ACCESS_KEY": SECRET,
            "AWS_ENDPOINT_URL": self.endpoint,
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        }
        user = {"name": "test", "credentials": [{"accessKey": KEY, "secretKey": SECRET}]}
        rights = {"actions": ["Admin", "Read", "Write", "List"]}
        (folder / "s3.json").write_text(json.dumps({"identities": [user | rights]}))

    def start(self):
        options = {
            "dir": self.folder,
            "ip": "127.0.0.1",
            "ip.bind": "127.0.0.1",
            "master.telemetry": "false",
            "master.volumeSizeLimitMB": 256,
            "master.raftHashicorp": "true",
            "volume.max": 200,
            "s3": "true",
            "s3.port.iceberg": 0,
            "s3.config": self.folder / "s3.json",
        } | self.ports
        command = ["weed", "server", *(f"-{name}={value}" for name, value in options.items())]
        with (self.folder / "log").open("ab") as log:
            self.process = subprocess.Popen(command, cwd=self.folder, stdout=log, stderr=log)
        deadline = time.monotonic() + 120
        while not self._accepts_writes():
            assert self.process.poll() is None, (self.folder / "log").read_text()[-2000:]
            assert time.monotonic() < deadline, "SeaweedFS did not start"
            time.sleep(0.2)

    def stop(self):
        self.process.kill()
        self.process.wait()

    def url(self):
        """A new, empty folder."""
        return f"s3://tests/{uuid.uuid4().hex[:8]}"

    def holding(self, folder):
        """A new folder with these files. SeaweedFS drops a burst of writes now and then."""
        url = as_path(self.url())
        objects.patiently(lambda: objects.upload(folder, files_under(folder), url))
        return url

    def _accepts_writes(self):
        import s3fs

        try:
            socket.create_connection(("127.0.0.1", self.ports["s3.port"]), 1).close()
            store = s3fs.S3FileSystem(key=KEY, secret=SECRET, endpoint_url=self.endpoint)
            store.makedirs("tests", exist_ok=True)
            store.pipe_file("tests/ready", os.urandom(4096))
        except OSError:
            return False
        return True


@contextmanager
def serving(folder):
    """The server, with this process and its children set up as its clients."""
    import s3fs

    server = S3Server(folder)
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("AWS_", "FSSPEC_S3"))]:
            patch.delenv(name)
        for name, value in server.environment.items():
            patch.setenv(name, value)
        patch.setenv("PFTOOLS_COPIES", str(folder / "copies"))
        s3fs.S3FileSystem.clear_instance_cache()
        try:
            server.start()
            yield server
        finally:
            server.stop()
            s3fs.S3FileSystem.clear_instance_cache()


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
    if not shutil.which("weed") and not os.environ.get("CI"):
        pytest.skip("SeaweedFS's `weed` is not on PATH")
    with serving(tmp_path_factory.mktemp("s3")) as server:
        yield server
