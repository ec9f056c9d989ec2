import pytest
import yaml

from pftools.simulate.encoding import write_lebel_dataset
from pftools_flows.encoding.plan import plan_encoding
from pftools_flows.study import load_study


@pytest.fixture
def lebel(tmp_path):
    """A small dataset in `tmp_path/data`, whose test story is `d`."""
    return write_lebel_dataset(tmp_path / "data", dict.fromkeys("abcd", 60), units=3, voxels=20)


@pytest.fixture
def plan(tmp_path):
    """Plans a study in `tmp_path`, given what differs from the simplest one."""

    def planned(dataset=(), **options):
        dataset = dict(dataset)
        source = {} if "layout" in dataset else {"layout": "lebel", "root": "data"}
        study = {
            "kind": "encoding",
            "output": "results",
            "dataset": source | {"test_stories": ["d"]} | dataset,
            "features": {"rate": {"type": "word_rate"}},
        }
        (tmp_path / "study.yaml").write_text(yaml.safe_dump(study | options))
        return plan_encoding(load_study(tmp_path / "study.yaml"))

    return planned
