from tests.commands import pftools_command, shared_home, shared_ui, start_pftools  # noqa: F401
