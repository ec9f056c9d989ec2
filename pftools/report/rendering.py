"""Sections as one offline file, and their figures as files of their own."""

import base64
import hashlib
import itertools
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from pftools.report.findings import Findings
from pftools.report.page import Block, Picture, Section
from pftools.report.tables import write_tsv

_LONGEST_NAME = 80


def render_page(attrs: Mapping[Any, Any], findings: Findings, sections: Sequence[Section]) -> str:
    """`attrs` are those of the results' root."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("pftools.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    viewers = [block.viewer for block in _blocks(sections) if block.viewer]
    script = (files("pftools.report") / "templates/viewer.js").read_text(encoding="utf-8")
    return environment.get_template("report.html.j2").render(
        root=attrs,
        findings=findings,
        sections=sections,
        key_pictures=key_pictures(sections)[: 1 if findings.cautions else 2],
        arrays={name: data for viewer in viewers for name, data in viewer.arrays.items()},
        script=script,
        # The page's policy lets this one script run, and nothing be fetched.
        script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def pictures_of(sections: Sequence[Section]) -> list[Picture]:
    return [one for block in _blocks(sections) for one in block.pictures]


def key_pictures(sections: Sequence[Section]) -> list[Picture]:
    """Those that can stand for the study, the most telling first."""
    return sorted((one for one in pictures_of(sections) if one.rank), key=lambda one: -one.rank)


def named_pictures(sections: Sequence[Section]) -> list[Section]:
    """The same sections, in which each picture has a name of its own that can be a file's."""
    taken = {"overview"}

    def name(section: Section, block: Block, one: Picture) -> Picture:
        stem = _file_stem(one.name or f"{section.title} {block.heading}")
        candidates = itertools.chain([stem], (f"{stem}-{n}" for n in itertools.count(2)))
        taken.add(free := next(each for each in candidates if each not in taken))
        return replace(one, name=free)

    def within(section: Section, block: Block) -> Block:
        return replace(block, pictures=[name(section, block, one) for one in block.pictures])

    return [replace(one, blocks=[within(one, each) for each in one.blocks]) for one in sections]


def write_figures(sections: Sequence[Section], folder: Path) -> None:
    """Every named picture, and an index of their captions."""
    captions = []
    for one in pictures_of(sections):
        (folder / f"{one.name}.{one.suffix}").write_bytes(one.file)
        captions.append((f"{one.name}.{one.suffix}", one.caption))
    write_tsv(pd.DataFrame(captions, columns=["file", "caption"]), folder / "index.tsv")


def _file_stem(text: str) -> str:
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower()
    return "-".join(re.findall("[a-z0-9]+", plain))[:_LONGEST_NAME] or "figure"


def _blocks(sections: Sequence[Section]) -> Iterator[Block]:
    return (block for section in sections for block in section.blocks)
