"""Prefect's settings, given as variables: these outrank a profile, a prefect.toml and a .env."""

import os
from pathlib import Path

LOOPBACK = "127.0.0.1"


def use_private_server(home: Path, url: str, password: str) -> None:
    """Otherwise a run goes to whichever server or Cloud account the user's profile names."""
    wanted = _private(home) | {
        "PREFECT_API_URL": f"{url}/api",
        "PREFECT_API_KEY": "",
        "PREFECT_API_AUTH_STRING": password,
        "PREFECT_CLIENT_SERVER_VERSION_CHECK_ENABLED": "false",
    }
    for name in os.environ.keys() - wanted.keys():
        del os.environ[name]
    os.environ.update(wanted)


def server_environment(home: Path, password: str) -> dict[str, str]:
    """By default any web page can drive a Prefect server, on loopback too."""
    return _private(home) | {
        "PREFECT_SERVER_API_AUTH_STRING": password,
        "PREFECT_SERVER_CSRF_PROTECTION_ENABLED": "true",
        "PREFECT_SERVER_CORS_ALLOWED_ORIGINS": "http://pftools.invalid",
        "PREFECT_SERVER_DATABASE_CONNECTION_URL": f"sqlite+aiosqlite:///{home / 'prefect.db'}",
        "PREFECT_SERVER_LOGGING_LEVEL": "CRITICAL",
        # In batches, task runs are recorded as fast as they come, and none is lost at the end.
        "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_BATCH_SIZE": "1000",
        "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_FLUSH_INTERVAL": "1",
        "PREFECT_SERVER_UI_API_URL": "/api",
        "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(home / "ui"),
        "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
    }


def _private(home: Path) -> dict[str, str]:
    others = {name: value for name, value in os.environ.items() if not name.startswith("PREFECT_")}
    direct = ",".join(filter(None, [os.getenv("no_proxy") or os.getenv("NO_PROXY"), LOOPBACK]))
    own = {
        "no_proxy": direct,
        "NO_PROXY": direct,
        "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
        "PREFECT_HOME": str(home),
        "PREFECT_PROFILES_PATH": str(home / "profiles.toml"),
    }
    return others | own
