"""Split labelled corpora into training, development and test documents.

Every text gets a seeded pseudo-random rank that depends on nothing but its own words. A label's
documents are cut 70/15/15 in the order of their ranks, before any cap, so tasks that share a label
agree without consulting each other.
"""

import hashlib
from collections.abc import Mapping

import numpy as np
import pandas as pd

from pftools.errors import InputError

PARTS = ("train", "dev", "test")
HELD_OUT_SHARE = 0.15
SMALLEST_CLASS = 10
_RANK_BYTES = 16


def make_tasks(
    corpora: Mapping[str, pd.DataFrame], caps: Mapping[str, int | None], seed: int
) -> dict[str, pd.DataFrame]:
    """Give each variant's documents a `part`, and keep at most `caps[variant]` of each label.

    A corpus has the columns `text`, `label` and `target` (0 or 1). Blank texts are dropped, and
    texts of one label that differ only in case or spacing count once. The result does not depend
    on the order of the rows, and a smaller cap keeps a subset of what a larger one keeps.
    """
    if not corpora:
        return {}
    split = {variant: _split_labels(corpus, seed) for variant, corpus in corpora.items()}
    settled = _settle_disputes(pd.concat(split.values()))
    tasks = {}
    for variant, documents in split.items():
        own_parts = zip(documents["rank"], documents["part"], strict=True)
        documents["part"] = [settled.get(rank, part) for rank, part in own_parts]
        kept = _cap_labels(documents, caps.get(variant))
        _check_classes(variant, kept, corpora[variant])
        tasks[variant] = kept[["text", "label", "target", "part"]].reset_index(drop=True)
    return tasks


def _rank(text: str, seed: int) -> str:
    words = " ".join(text.casefold().split())
    return hashlib.blake2b(f"{seed} {words}".encode(), digest_size=_RANK_BYTES).hexdigest()


def _part_sizes(documents: int) -> list[int]:
    held_out = round(HELD_OUT_SHARE * documents)
    return [documents - 2 * held_out, held_out, held_out]


def _split_labels(corpus: pd.DataFrame, seed: int) -> pd.DataFrame:
    documents = corpus.loc[corpus["text"].fillna("").str.strip() != "", ["text", "label", "target"]]
    documents = (
        documents.assign(rank=[_rank(text, seed) for text in documents["text"]])
        .astype({"target": "int64"})
        .sort_values(["label", "rank", "text", "target"])
        .drop_duplicates(["label", "rank"])
        .reset_index(drop=True)
    )
    sizes = documents.groupby("label", sort=False).size()
    return documents.assign(
        part=[str(part) for size in sizes for part in np.repeat(PARTS, _part_sizes(size))]
    )


def _settle_disputes(documents: pd.DataFrame) -> dict[str, str]:
    """One part for each text that two labels hold and cut differently, as a cross-post may be.

    Both labels order it by the same rank, so only texts next to a cut are ever disputed.
    """
    parts = documents.groupby("rank")["part"].nunique()
    cuts = np.array([1 - 2 * HELD_OUT_SHARE, 1 - HELD_OUT_SHARE])
    return {
        rank: PARTS[np.searchsorted(cuts, int(rank, 16) / 256**_RANK_BYTES)]
        for rank in parts.index[parts > 1]
    }


def _cap_labels(documents: pd.DataFrame, cap: int | None) -> pd.DataFrame:
    if cap is None:
        return documents
    quota = documents["part"].map(dict(zip(PARTS, _part_sizes(cap), strict=True)))
    within_quota = documents.groupby(["label", "part"]).cumcount() < quota
    within_cap = documents.groupby("label")["rank"].transform("size") <= cap
    return documents[within_quota | within_cap]


def _check_classes(variant: str, kept: pd.DataFrame, corpus: pd.DataFrame) -> None:
    for target, side in enumerate(("negative", "positive")):
        parts = kept.loc[kept["target"] == target, "part"]
        if len(parts) >= SMALLEST_CLASS and parts.nunique() == len(PARTS):
            continue
        labels = ", ".join(sorted(set(corpus.loc[corpus["target"] == target, "label"])))
        raise InputError(
            f"Variant '{variant}': its {side} class ({labels or 'no label'}) has {len(parts)} "
            "distinct documents, too few to split into training, development and test parts. "
            f"Give it a label with at least {SMALLEST_CLASS}, or raise the cap per label."
        )
