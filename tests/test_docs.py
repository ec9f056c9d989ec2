"""The manual's code runs, its commands and study files are understood, and its links lead on."""

import re

import pytest
import yaml

from pftools_flows.cli import load_commands
from pftools_flows.settings import Settings
from pftools_flows.study import kind_of, load_study
from pftools_flows.study.options import options_of
from pftools_flows.study.reference import reference
from tests.manual import PAGES, ROOT, blocks, commands, first_example

_DATASET = {"layout": "lebel", "root": "data", "test_stories": ["last"]}
# What a page's excerpt of a study file may leave out.
SMALLEST = {
    "perspective": {"bold": {"participants": "people.tsv"}, "story": {"segments": "story.tsv"}},
    "encoding": {"dataset": _DATASET, "features": {"rate": {"type": "word_rate"}}},
    "decoding": {"dataset": _DATASET},
}


def shown(language):
    return [text for page in PAGES for kind, text in blocks(page) if kind == language]


def test_the_library_example_runs():
    names = {}
    exec(first_example("library.md"), names)
    assert names["correlated"].sizes["permutation"] == 5000
    assert names["classified"]["accuracy"].notnull().all()


def test_every_command_is_understood():
    app, calls = load_commands(), [call for text in shown("sh") for call in commands(text)]
    assert len(calls) > 20
    for call in calls:
        command, *_ = app.parse_args(call, exit_on_error=False)
        assert command.__name__.rstrip("_") in call


def test_every_study_file_is_valid(tmp_path):
    checked = 0
    for text in shown("yaml"):
        excerpt = yaml.safe_load(text)
        for kind, smallest in SMALLEST.items():
            fields = kind_of(kind).load("model").model_fields
            if excerpt.get("kind", kind) == kind and excerpt.keys() <= fields.keys():
                whole = {"kind": kind, "output": "results"} | smallest | excerpt
                (tmp_path / "study.yaml").write_text(yaml.safe_dump(whole))
                checked += load_study(tmp_path / "study.yaml").kind == kind
                break
        else:
            pytest.fail(f"This is no kind of study:\n{text}")
    assert checked > 12


@pytest.mark.parametrize("kind", SMALLEST)
def test_every_option_is_described(kind):
    options = options_of(kind_of(kind).load("model"))
    undescribed = {each.name.rpartition(".")[2] for each in options if not each.field.description}
    assert undescribed <= {"kind", "type", "layout", "test_stories"}


def test_the_reference_is_that_of_the_models():
    assert (ROOT / "docs/options.md").read_text() == reference(), "run `make docs`"


def test_links_between_pages_lead_somewhere():
    for page in PAGES:
        for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", page.read_text()):
            linked = page.parent / target if target else page
            assert linked.exists(), f"{page.name} links to {target}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", linked.read_text().lower(), re.MULTILINE)
                anchors = [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]
                assert anchor in anchors, f"{page.name} links to {target}#{anchor}"


def test_every_operator_setting_is_documented():
    page = (ROOT / "docs/running.md").read_text()
    assert [name for name in Settings.model_fields if f"`PFTOOLS_{name.upper()}`" not in page] == []
