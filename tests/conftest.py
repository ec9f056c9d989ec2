import os
import signal
from pathlib import Path

import pytest
from hypothesis import settings

from pftools.language.hub import limit_hub_timeout
from tests.commands import pftools_command, shared_home, shared_ui, start_pftools  # noqa: F401

os.environ.update(PREFECT_SERVER_ANALYTICS_ENABLED="false", DO_NOT_TRACK="1")
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")  # a test may import torch before pftools
# A background job inherits a shell's deafness to Ctrl-C, and would pass it on to the commands.
signal.signal(signal.SIGINT, signal.default_int_handler)
limit_hub_timeout()  # the oracles download through transformers itself

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The folder of real data, which is no part of the repository."""
    if not os.environ.get("PFTOOLS_TEST_DATA"):
        pytest.skip("set PFTOOLS_TEST_DATA to run the tests on real data")
    return Path(os.environ["PFTOOLS_TEST_DATA"]).resolve()
