"""How each voxelwise analysis is named and introduced."""

from dataclasses import dataclass

from pftools.report.wording import number, percent


@dataclass(frozen=True)
class Analysis:
    title: str
    statistic: str
    question: str
    claim: str  # what a cluster shows
    rank: int  # the study's highest map with a cluster stands beside the findings
    as_percent: bool = False

    def format(self, value: float) -> str:
        return percent(value) if self.as_percent else number(value)


ANALYSES = {
    "group_encoding": Analysis(
        "Group encoding",
        "adjusted R²",
        "Where does a group's model explain the group's mean response? Autocorrelation alone "
        "lifts adjusted R² above zero, so read it against its null mean.",
        "the model explains the group's response",
        rank=2,
    ),
    "classification": Analysis(
        "Classification",
        "balanced accuracy",
        "Where can a listener's group be told from the model that fits their response best?",
        "the model that fits best tells a listener's group",
        rank=5,
        as_percent=True,
    ),
    "contrast": Analysis(
        "R² contrast",
        "t",
        "Where does each group lean towards its own model? Unlike accuracy, this still shows "
        "when one model fits everybody better.",
        "each group leans towards its own model",
        rank=3,
    ),
    "distance": Analysis(
        "Distance",
        "r",
        "Where do the groups' responses part at the moments when their models do? "
        "A result must pass two nulls.",
        "the groups part when the models do",
        rank=4,
    ),
}
