"""A study with its inputs read and checked: all that a run needs."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from pftools.inputs.scans import Scan
from pftools.spaces import Space
from pftools_flows.perspective.study.model import PerspectiveStudy


@dataclass(frozen=True, eq=False)
class Plan:
    study: PerspectiveStudy
    space: Space
    scans: list[Scan]  # sorted by subject
    time: np.ndarray  # volume centres in seconds on the story's clock, lag removed
    segments: pd.DataFrame  # onset, offset, text; only those that every scan covers
    ratings: pd.DataFrame | None  # a row per segment, a column per rater
    tasks: dict[str, pd.DataFrame]  # each variant's documents, split for training
    groups: dict[str, str]  # the model of every group, in the study's order
    notes: list[str]  # what the user should know
    preparation: list[str] = field(default_factory=list)  # what is done to the scans, in words
