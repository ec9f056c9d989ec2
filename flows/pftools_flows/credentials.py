"""Credentials in Prefect's Secret blocks, handed to the libraries that read the environment."""

import os
from collections.abc import Mapping
from typing import Any

from pftools.errors import InputError


def load_secrets(blocks: Mapping[str, str]) -> None:
    """Set each variable from the block that it names. Needs a Prefect server."""
    for variable, name in blocks.items():
        from prefect.blocks.system import Secret

        try:
            block: Any = Secret.load(name)
        except ValueError:
            # A secret written in place of its block's name must not reach the log.
            raise InputError(
                f"PFTOOLS_SECRETS: the Secret block named for {variable} does not exist. Create"
                " it in the Prefect UI, under Blocks."
            ) from None
        os.environ[variable] = str(block.get())
