"""Libraries that only an extra installs."""

from importlib.util import find_spec

from pftools.errors import InputError


def require(module: str, extra: str) -> None:
    """Refuse early, without importing `module`, if it is not installed."""
    if find_spec(module) is None:
        raise InputError(
            f"This needs {module}, which is not installed. In pftools' source folder, run"
            f' `pip install ".[{extra}]"`.'
        )
