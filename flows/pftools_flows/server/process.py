"""The private Prefect server's own process. It ends when its standard input closes."""

import asyncio
import gc
import os
import signal
import sys
import threading
from pathlib import Path

_SHUTDOWN_SECONDS = 20


def main(listener: int, with_ui: bool) -> None:
    # A batch system signals all of a job's processes, and this one must record the run's end.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    orphaned, started = threading.Event(), threading.Event()
    migrating = threading.Lock()

    def watch_parent() -> None:
        sys.stdin.read()
        with migrating:  # a migration is never cut short
            if not started.is_set():
                os._exit(0)
        orphaned.set()
        threading.Event().wait(_SHUTDOWN_SECONDS)
        os._exit(1)

    threading.Thread(target=watch_parent, daemon=True).start()
    gc.disable()  # start-up makes a million objects, and no garbage

    from importlib.metadata import version

    from filelock import FileLock

    home = Path(os.environ["PREFECT_HOME"])
    prepared = home / f"prepared-for-{version('prefect')}"
    if prepared.exists() and (home / "prefect.db").exists():
        os.environ.update(
            PREFECT_SERVER_DATABASE_MIGRATE_ON_START="false",
            PREFECT_SERVER_REGISTER_BLOCKS_ON_START="false",
        )

    import socket

    import uvicorn
    from prefect.server.api.server import create_app

    app = create_app(ephemeral=not with_ui)
    server = uvicorn.Server(uvicorn.Config(app, lifespan="on", log_level="error"))

    async def serve() -> None:
        with FileLock(home / "lock"), migrating:  # or two first runs both create the database
            serving = asyncio.create_task(server.serve([socket.socket(fileno=listener)]))
            while not (server.started or serving.done()):
                await asyncio.sleep(0.01)
            if not server.started:
                return await serving
            prepared.touch()
            started.set()
        gc.freeze()
        gc.enable()
        os.write(1, b"ready\n")
        await asyncio.to_thread(orphaned.wait)
        server.should_exit = True
        await serving

    # Off the main thread, uvicorn leaves the signals alone.
    thread = threading.Thread(target=asyncio.run, args=[serve()])
    thread.start()
    thread.join()
    os._exit(0)  # everything is in the database, and Python's own teardown takes a second


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2] == "ui")
