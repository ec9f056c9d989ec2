"""What users stored with any release opens whole. `write.py` made the archives."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from pftools_flows.commands.report import report
from pftools_schema import FORMAT_VERSION
from tests.formats.reading import fingerprints, use_models

KINDS = ("perspective", "encoding", "questions", "decoding")


@pytest.fixture(autouse=True)
def in_float32(monkeypatch):
    monkeypatch.setattr("torch.cpu.get_capabilities", dict)


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
@pytest.mark.parametrize("kind", KINDS)
def test_an_output_opens_whole_its_models_work_and_its_report_is_rebuilt(version, kind, tmp_path):
    shutil.unpack_archive(Path(__file__).parent / str(version) / f"{kind}.zip", tmp_path)
    expected, output = json.loads((tmp_path / "expected.json").read_text()), tmp_path / "results"
    assert expected["stored"].items() <= fingerprints(output).items()
    computed = use_models(output)
    assert computed.keys() == expected["computed"].keys() != set()
    for name, values in expected["computed"].items():
        np.testing.assert_allclose(computed[name], values, atol=0.02 * np.abs(values).max())
    report(str(output))
    assert "Methods" in (output / "report.html").read_text()
    assert list(output.glob("tables/*.tsv"))
