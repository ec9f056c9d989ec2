"""A simulated full-size participant through the flow: its time, and the memory of all processes.

python -m benchmarks.encoding_memory FOLDER [--voxels 90000]. It needs 25 GB of disk.
"""

import argparse
import contextlib
import subprocess
import sys
import time
from pathlib import Path

import psutil
import yaml

import pftools
from pftools.simulate.encoding import SUBJECT, write_lebel_dataset

VOLUMES = {f"story{number:02}": 337 + number % 2 for number in range(80)} | {"test": 291}
STUDY = {
    "kind": "encoding",
    "output": "results",
    "synthetic": True,
    "dataset": {"layout": "lebel", "root": "data", "test_stories": ["test"]},
    "features": {"planted": {"type": "array", "path": "data/features"}},
}


def memory_of(process):
    """Proportional set size: a page that several processes map counts once."""
    total = 0
    with contextlib.suppress(psutil.Error):
        for each in (process, *process.children(recursive=True)):
            with contextlib.suppress(psutil.Error):
                total += each.memory_full_info().pss
    return total


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--voxels", type=int, default=90_000)
    arguments = parser.parse_args()
    study = arguments.folder / "study.yaml"
    if not study.exists():
        write_lebel_dataset(arguments.folder / "data", VOLUMES, 768, arguments.voxels, repeats=5)
        study.write_text(yaml.safe_dump(STUDY))
    start, peak = time.perf_counter(), 0
    run = psutil.Popen([sys.executable, "-m", "pftools_flows", "run", study])
    while run.poll() is None:
        peak = max(peak, memory_of(run))
        time.sleep(0.5)
    if run.returncode:
        raise subprocess.CalledProcessError(run.returncode, run.args)
    print(f"{time.perf_counter() - start:.0f} s, at most {peak / 1e9:.2f} GB")
    r = pftools.open_results(arguments.folder / "results")[f"encoding/{SUBJECT}"]["r"][0]
    print(f"Mean r: {r[::2].mean():.3f} in planted voxels, {r[1::2].mean():.3f} in the others")


if __name__ == "__main__":
    main()
