"""Timed words as a TextGrid."""

from pathlib import Path

import pandas as pd


def write_textgrid(path: Path, words: pd.DataFrame) -> None:
    end = words["offset"].max()
    lines = ['File type = "ooTextFile"', '"TextGrid"', f"0 {end} <exists> 1"]
    lines += [f'"IntervalTier" "word" 0 {end} {len(words)}']
    lines += [f'{row.onset} {row.offset} "{row.word}"' for row in words.itertuples()]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
