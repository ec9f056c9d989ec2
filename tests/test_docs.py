import re
from pathlib import Path

ROOT = Path(__file__).parent.parent


def test_the_library_example_runs():
    example = re.search(r"```python\n(.*?)```", (ROOT / "docs/library.md").read_text(), re.DOTALL)
    names = {}
    exec(example[1], names)
    assert names["correlated"].sizes["permutation"] == 5000
    assert names["classified"]["accuracy"].notnull().all()


def test_links_between_pages_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"


def test_every_operator_setting_is_documented():
    from pftools_flows.settings import Settings

    page = (ROOT / "docs/running.md").read_text()
    assert [name for name in Settings.model_fields if f"`PFTOOLS_{name.upper()}`" not in page] == []
