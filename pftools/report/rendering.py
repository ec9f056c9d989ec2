"""Sections as one offline file, and their figures as files of their own."""

import base64
import hashlib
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
        key_picture=key_picture(sections),
        arrays={name: data for viewer in viewers for name, data in viewer.arrays.items()},
        script=script,
        # The page's policy lets this one script run, and nothing be fetched.
        script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def key_picture(sections: Sequence[Section]) -> Picture | None:
    ranked = [each for block in _blocks(sections) for each in block.pictures if each.rank > 0]
    return max(ranked, key=lambda each: each.rank, default=None)


def export_figures(sections: Sequence[Section], folder: Path) -> list[Section]:
    """Write every picture and an index of captions. Returns the sections with the files' names."""
    captions: dict[str, str] = {}

    def export(section: Section, block: Block, one: Picture) -> Picture:
        stem = name = _file_stem(one.name or f"{section.title} {block.heading}")
        number = 1
        while f"{name}.{one.suffix}" in captions:
            number += 1
            name = f"{stem}-{number}"
        (folder / f"{name}.{one.suffix}").write_bytes(one.file)
        captions[f"{name}.{one.suffix}"] = one.caption
        return replace(one, name=name)

    def named(section: Section, block: Block) -> Block:
        return replace(block, pictures=[export(section, block, one) for one in block.pictures])

    sections = [replace(one, blocks=[named(one, each) for each in one.blocks]) for one in sections]
    write_tsv(pd.DataFrame(captions.items(), columns=["file", "caption"]), folder / "index.tsv")
    return sections


def _file_stem(text: str) -> str:
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower()
    return "-".join(re.findall("[a-z0-9]+", plain))[:_LONGEST_NAME] or "figure"


def _blocks(sections: Sequence[Section]) -> Iterator[Block]:
    return (block for section in sections for block in section.blocks)
