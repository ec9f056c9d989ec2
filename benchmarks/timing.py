"""What all benchmarks share."""

import re
import time
from pathlib import Path

import numpy as np

PRECISIONS = "float32", "bfloat16"


def seconds(function, repeats=1):
    """The shortest of some runs."""
    spans = []
    for _ in range(repeats):
        start = time.perf_counter()
        function()
        spans.append(time.perf_counter() - start)
    return min(spans)


def matrix_product_rate():
    """FLOP/s of a large float32 product in NumPy, on all cores."""
    matrix = np.random.default_rng(0).random((3000, 3000), dtype=np.float32)
    return 2 * len(matrix) ** 3 / seconds(lambda: matrix @ matrix, 5)


def peak_memory(client):
    """Read from Linux's /proc: getrusage would count the parent's peak too."""
    statuses = client.run(lambda: Path("/proc/self/status").read_text()).values()
    peaks = [int(re.search(r"VmHWM:\s*(\d+)", status)[1]) for status in statuses]
    return f"{max(peaks) / 1024:,.0f} MB"
