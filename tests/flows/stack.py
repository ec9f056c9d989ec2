"""The services of deploy/compose.yaml as plain processes on loopback."""

import os
import shlex
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path
from string import Template

import psutil
import yaml

from tests.flows.waiting import wait_for

DEPLOY = Path(__file__).parents[2] / "deploy"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def is_listening(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port), 1):
        return True
    return False


@contextmanager
def background(command, log, **options):
    """A process that is killed, with all that it started, when the block ends."""
    with log.open("a") as file:
        process = subprocess.Popen(
            list(map(str, command)), stdout=file, stderr=file, start_new_session=True, **options
        )
    try:
        yield process
    finally:
        with suppress(psutil.Error):
            for child in psutil.Process(process.pid).children(recursive=True):
                with suppress(psutil.Error):
                    child.kill()
        process.kill()
        process.wait()


def make_secrets(folder):
    subprocess.run([DEPLOY / "make-secrets.sh", folder], check=True, capture_output=True)
    return dict(line.split("=") for line in (folder / "env").read_text().splitlines())


def postgres_programs():
    """Debian keeps them off PATH."""
    found = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=0
    )
    return found and Path(found).resolve().parent


@contextmanager
def postgres(port, password, log):
    programs, user = postgres_programs(), "postgres" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:  # pytest's own is closed to that user
        (Path(folder) / "password").write_text(password)
        if user:
            shutil.chown(folder, user)
        options = ["-D", "data", "-U", "prefect", "--pwfile=password", "-A", "scram-sha-256", "-N"]
        there = {"cwd": folder, "user": user}
        subprocess.run([programs / "initdb", *options], check=True, capture_output=True, **there)
        serve = [programs / "postgres", "-D", "data", "-F", "-h", "127.0.0.1", "-p", port, "-k", ""]
        with background(serve, log, **there):
            ready = [programs / "pg_isready", "-q", "-h", "127.0.0.1", "-p", str(port)]
            wait_for(lambda: subprocess.run(ready).returncode == 0)
            yield


class Stack:
    """Takes each service's command and variables from the file, and changes only addresses."""

    def __init__(self, folder, s3):
        self.folder = folder
        self.secrets = make_secrets(folder / "secrets") | s3.environment | {"DASK_WORKERS": "2"}
        self.ports = {name: free_port() for name in ("postgres", "prefect", "scheduler", "board")}
        self.url = f"http://127.0.0.1:{self.ports['prefect']}"
        self.scheduler = f"tls://127.0.0.1:{self.ports['scheduler']}"
        config = (
            (DEPLOY / "dask.yaml").read_text().replace("/etc/dask-tls", str(folder / "secrets"))
        )
        (folder / "dask.yaml").write_text(config)
        text = (DEPLOY / "compose.yaml").read_text()
        for there, here in {
            ":?run deploy/make-secrets.sh": "",
            ":-2": "",
            "--host 0.0.0.0 --port 4200": f"--host 127.0.0.1 --port {self.ports['prefect']}",
            "@postgres/prefect": f"@127.0.0.1:{self.ports['postgres']}/postgres",
            "http://prefect:4200": self.url,
            "--nworkers": "--host 127.0.0.1 --nworkers",
            "tls://scheduler:8786": self.scheduler,
            "address :8787": f"address 127.0.0.1:8787 --host {self.scheduler}",
            ":8787": f":{self.ports['board']}",
            "http://s3:8333": s3.endpoint,
            "/opt/pftools/dask.yaml": str(folder / "dask.yaml"),
        }.items():
            assert there in text
            text = text.replace(there, here)
        self.services = yaml.safe_load(Template(text).substitute(self.secrets))["services"]

    def environment(self, service):
        """A home of its own, as a container has: the services share nothing but the store."""
        home = self.folder / service
        home.mkdir(exist_ok=True)
        return (
            {name: value for name, value in os.environ.items() if not name.startswith("PREFECT_")}
            | {
                "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
                "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
                "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
                "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(home / "ui"),
                "PREFECT_HOME": str(home),
                "PFTOOLS_COPIES": str(home / "copies"),
            }
            | self.services[service]["environment"]
        )

    def start(self, service, *arguments, **variables):
        command = [*shlex.split(self.services[service]["command"]), *arguments]
        there = {"env": self.environment(service) | variables, "cwd": self.folder / service}
        return background(command, self.folder / f"{service}.log", **there)
