import subprocess
import sys

import pytest


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """So that no run waits for the shared server."""
    return tmp_path_factory.mktemp("own-home")


def test_init_writes_a_file_once(pftools_command, tmp_path):
    assert pftools_command("init", "perspective", cwd=tmp_path).returncode == 0
    assert "kind: perspective" in (tmp_path / "study.yaml").read_text()
    (tmp_path / "study.yaml").write_text("mine")
    assert pftools_command("init", "perspective", cwd=tmp_path).returncode == 2
    assert (tmp_path / "study.yaml").read_text() == "mine"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["check", "typo.yaml"], ["typo.yaml", "bold.particpants", "participants"]),
        (["run", "missing.yaml"], ["missing.yaml", "bold.participants", "people.tsv"]),
        (["run", "absent.yaml"], ["absent.yaml"]),
        (["report", "."], ["results.zarr"]),
        (["demo", "."], ["other files"]),
        (["rn"], ["rn"]),
        (["serve", "missing.yaml", "--cron", "nightly"], ["--cron", "0 2 * * *"]),
        (["fetch", "typo.yaml"], ["bold.particpants"]),
    ],
)
def test_bad_input_exits_with_2_and_a_message(pftools_command, tmp_path, home, arguments, words):
    study = "kind: perspective\noutput: out\nbold: {participants: people.tsv}\nstory: {words: w}\n"
    (tmp_path / "missing.yaml").write_text(study)
    (tmp_path / "typo.yaml").write_text(study.replace("participants", "particpants"))
    result = pftools_command(*arguments, cwd=tmp_path, PFTOOLS_HOME=home)
    assert result.returncode == 2
    assert "Traceback" not in result.stderr
    assert all(word in result.stderr for word in words), result.stderr
    assert len(list(tmp_path.iterdir())) == 2


def test_the_command_line_and_the_checks_import_neither_torch_nor_prefect():
    program = (
        "import atexit, sys, pftools_flows.cli, pftools_flows.study;"
        "atexit.register(lambda: print(*sys.modules)); pftools_flows.cli.main()"
    )
    loaded = subprocess.check_output([sys.executable, "-c", program, "--help"], text=True).split()
    assert not {"torch", "prefect", "distributed"} & set(loaded)
