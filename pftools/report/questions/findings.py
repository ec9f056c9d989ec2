"""What the questions found, and what should make a reader doubt it. No plotting here."""

from collections.abc import Iterator

import xarray as xr

from pftools.report.findings import Findings
from pftools.report.questions.reading import Asked, read_asked
from pftools.report.wording import count, listing, number, percent

POOR_AGREEMENT = 0.5  # r of student and teacher
_NAMED = 3


def summarise(results: xr.DataTree) -> Findings:
    spaces = read_asked(results)
    return Findings(
        [f"{asked.name}: {sentence}" for asked in spaces for sentence in _statements(asked)],
        [f"{asked.name}: {sentence}" for asked in spaces for sentence in _cautions(asked)],
    )


def _statements(asked: Asked) -> Iterator[str]:
    table = asked.questions
    if asked.options["select"]:
        yield (
            f"selection on the training stories kept {len(asked.kept)} of "
            f"{count(len(table), 'question')}, led by {_quoted(asked.kept)}"
        )
    if asked.baselines:
        shares = (f"{percent(row.share)} in {row.subject}" for row in asked.accuracy.itertuples())
        yield f"its mean test r, as a share of the best language model's, is {listing(shares)}."
    if "agreement_r" in table:
        yield (
            f"on held-out spans the distilled model follows its teacher with a median r of "
            f"{number(table['agreement_r'].median())}, and gives the same answer in "
            f"{percent(table['agreement'].mean())}."
        )


def _cautions(asked: Asked) -> Iterator[str]:
    table = asked.questions
    if missing := table["missing"].sum():
        worst = table.loc[table["missing"].idxmax()]
        yield (
            f"{missing:,} of {table['asked'].sum():,} answers are missing, and were not taken for "
            f"no. Most of them, {worst['missing']:,}, belong to {_quoted([worst['question']])}"
        )
    if "agreement_r" in table:
        kept = table[table["kept_by"] > 0].sort_values("agreement_r", na_position="first")
        if poor := list(kept["question"][~(kept["agreement_r"] >= POOR_AGREEMENT)]):
            yield (
                f"for {count(len(poor), 'question')} the distilled model follows its teacher with "
                f"an r below {POOR_AGREEMENT}, so the map may mean something else. Raise "
                f"`distillation.spans`. The weakest: {_quoted(poor)}"
            )
    if asked.options["select"] and not (asked.curve["components_cv_r2"] > 0).any():
        yield "no set of questions predicts the training stories, so the selection is arbitrary."


def _quoted(questions: list[str]) -> str:
    return listing(f"“{question}”" for question in questions[:_NAMED])
