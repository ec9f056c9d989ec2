"""Every timing of docs/performance.md, one after another, on a quiet machine.

python -m benchmarks [NAME...] [--words FILE] [--posts FOLDER...]

Without a transcript for --words or newsgroups for --posts, the benchmarks that read them are left
out. All of them together take about two hours on two cores.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from pftools.compute.devices import choose_device, fastest_precision

FINETUNING = (
    ["--posts", 12],
    ["--posts", 24, "--whole", "--base", "sentence-transformers/all-MiniLM-L6-v2"],
)


def commands(scratch, words, posts):
    """By name, each benchmark's runs as arguments of `python -m`."""
    demo = scratch / "demo"
    precisions = [[]]
    if str(fastest_precision(choose_device())) == "torch.bfloat16":
        precisions.append(["--precision", "bfloat16"])
    runs = {
        "permutation_tests": [[]],
        "scaling": [[]],
        "ingestion": [["--resolution", 4, "--volumes", 160]],
        "finetuning": [[*posts, *options] for options in FINETUNING] if posts else [],
        "ridge": [
            ["full", "third", "--peer-voxels", "500"],
            ["banded"],
            ["medium", "small", "wide", "--backend", "torch"],
        ],
        "word_features": [[words, *each] for each in precisions] if words else [],
        "encoding_memory": [[scratch / "participant"]],
        "answering": precisions,
        "decoding": [[]],
        "report": [[]],
        "full_study": [[]],
        "interfaces": [[]],
        "overhead": [[demo / "study.yaml"]],
    }
    named = {name: [[f"benchmarks.{name}", *each] for each in own] for name, own in runs.items()}
    named["overhead"].insert(0, ["pftools_flows", "demo", demo])
    return named


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--words", type=Path)
    parser.add_argument("--posts", type=Path, nargs="+")
    arguments, failed = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as scratch:
        known = commands(Path(scratch), arguments.words, arguments.posts)
        if unknown := set(arguments.names) - known.keys():
            parser.error(f"no benchmark {', '.join(unknown)}; choose from {', '.join(known)}")
        for name in arguments.names or known:
            for command in known[name]:
                print("\n$ python -m", *command, flush=True)
                if subprocess.call([sys.executable, "-m", *map(str, command)]):
                    failed.append(name)
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
