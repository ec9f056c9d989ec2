"""The code blocks of the manual, and following a tutorial as a reader would."""

import contextlib
import re
import shlex
import textwrap
from pathlib import Path

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")), *ROOT.glob("examples/*/*.md")]


def blocks(page):
    """Each one's language and text."""
    found = re.findall(r"^ *```(\w+)\n(.*?)^ *```", page.read_text(), re.DOTALL | re.MULTILINE)
    return [(language, textwrap.dedent(text)) for language, text in found]


def first_example(page):
    return next(text for language, text in blocks(ROOT / "docs" / page) if language == "python")


def commands(block):
    """The arguments of each call of pftools."""
    lines = block.replace("\\\n", " ").splitlines()
    calls = (re.match(r"(?:\w+=\S+ )*pftools (.*)", line) for line in lines)
    return [shlex.split(call[1], comments=True) for call in calls if call]


def follow_tutorial(kind, folder, pftools_command):
    """Returns each command's process, and the names that the Python blocks defined."""
    ran, names = [], {}
    for language, text in blocks(ROOT / "docs" / "tutorials" / f"{kind}.md"):
        if language == "yaml":  # its first line names its file
            (folder / text.splitlines()[0].removeprefix("# ")).write_text(text)
        elif language == "python":
            with contextlib.chdir(folder):
                exec(text, names)
        for arguments in commands(text) if language == "sh" else ():
            ran.append(pftools_command(*arguments, cwd=folder))
            assert ran[-1].returncode == 0, ran[-1].stderr[-3000:]
    return ran, names
