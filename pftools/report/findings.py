"""What a study found and what should make a reader doubt it, in plain sentences."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Findings:
    statements: list[str]
    cautions: list[str]
