"""Fill `data/` for the Alice study: python prepare.py DATA_FOLDER

DATA_FOLDER holds `alice/alice.TextGrid` and `alice/rois/*-timecourses.txt` (Brennan et al., 2016;
CC BY 4.0), and `20news-bydate.tar.gz` (Ken Lang and Jason Rennie).
"""

import argparse
import shutil
import tarfile
from pathlib import Path

import numpy as np
import pandas as pd

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("source", type=Path)
source, data = parser.parse_args().source, Path(__file__).parent / "data"

data.mkdir(exist_ok=True)
scans = sorted((source / "alice" / "rois").glob("*-timecourses.txt"))
for file in [source / "alice" / "alice.TextGrid", *scans]:
    shutil.copyfile(file, data / file.name)
with tarfile.open(source / "20news-bydate.tar.gz") as archive:
    archive.extractall(data, filter="data")

groups = np.random.default_rng(0).permutation(np.resize(["first", "second"], len(scans)))
pd.DataFrame(
    {
        "participant_id": [scan.name.partition("-")[0] for scan in scans],
        "group": groups,
        "path": [scan.name for scan in scans],
    }
).to_csv(data / "participants.tsv", sep="\t", index=False)
print(f"Prepared {len(scans)} listeners in {data}.")
