import time

import pytest


def wait_for(condition, seconds=200):
    """The condition's first value that is true."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            pytest.fail(f"Still waiting after {seconds} s")
        time.sleep(0.25)
    return value
