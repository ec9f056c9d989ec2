import pickle
import subprocess
import sys

import pytest

from pftools import InputError
from pftools_flows.study import load_study, study_template

MINIMAL = "kind: perspective\noutput: out\nbold: {participants: p.tsv}\nstory: {segments: s.tsv}\n"


def load(folder, text, name="study.yaml"):
    (folder / name).write_text(text)
    return load_study(folder / name)


def test_defaults_and_paths_follow_the_file(tmp_path):
    study = pickle.loads(pickle.dumps(load(tmp_path, MINIMAL)))
    assert (study.name, study.source) == (tmp_path.name, tmp_path / "study.yaml")
    assert (study.output, study.cache) == (tmp_path / "out", tmp_path / "out" / "cache")
    assert study.story.segments.path == tmp_path / "s.tsv"
    assert study.models.base == "google-bert/bert-base-uncased"
    assert load(tmp_path, MINIMAL, "pilot.yaml").name == "pilot"


def test_a_model_folder_is_resolved(tmp_path):
    (tmp_path / "bert").mkdir()
    assert load(tmp_path, MINIMAL + "models: {base: bert}").models.base == str(tmp_path / "bert")


def test_yaml_has_no_traps(tmp_path):
    models = """models:
      training: {learning_rate: 1e-3, seed: 010}
      variants:
        on: &first {corpus: c.csv, positive: [no, 01, 1.10, null], negative: 12:30}
        1: {<<: *first, positive: yes}
    """
    study = load(tmp_path, MINIMAL + models)
    variants = study.models.variants
    assert variants["on"].positive == ["no", "01", "1.10", "null"]
    assert (variants["1"].positive, variants["1"].negative) == (["yes"], ["12:30"])
    assert (study.models.training.learning_rate, study.models.training.seed) == (0.001, 10)


@pytest.mark.parametrize(
    ("addition", "message"),
    [
        ("output: again", "line 5: the key 'output' is given twice"),
        ("statistics:\n\tseed: 1", "line 6 .* Use spaces"),
        ("name: !!python/name:os.getcwd ''", "has no meaning"),
        ("name: " + "[" * 5000, "nests past"),
        ("name: &loop [*loop]", "grows past"),
        ("#" * 1_000_001, "past the limit"),
    ],
    ids=range(6),
)
def test_unsound_yaml(tmp_path, addition, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, MINIMAL + addition)


@pytest.mark.parametrize(
    ("option", "value", "message"),
    [
        ("kind", "perspectiv", "Did you mean 'perspective'"),
        ("statistics.permutation", 5, "Did you mean 'permutations'"),
        ("models.variants.cheat.postive", "x", "Did you mean 'positive'"),
        ("models.training.widow", 5, "Did you mean 'window'"),
        ("tr", 2, "Did you mean bold.tr"),
        ("bold.tr", 1500, "less than or equal to 10"),
        ("bold.lag", "4,5", "decimal point"),
        ("bold.onset", None, "has no value"),
        ("bold.onset", "nan", "finite"),
        ("statistics.permutations", 10**9, "1000000"),
        ("models.variants.Base", {}, "before fine-tuning"),
        ("models.variants.a/b", {}, "cannot name a folder"),
        ("output", "s3://name:password@bucket/results", "holds a password"),
    ],
)
def test_faults_name_file_field_and_remedy(changed_study, option, value, message):
    with pytest.raises(InputError, match=rf"(?s)study.yaml has .* {option}: [^\n]*{message}"):
        changed_study({option: value})


def test_unknown_kinds_have_no_template():
    with pytest.raises(InputError, match="Choose from: perspective"):
        study_template("other")


def test_checking_imports_nothing_heavy(study_file):
    code = (
        "import sys; from pftools_flows.study import load_study;"
        "from pftools_flows.perspective.study.planning import plan_study;"
        "plan_study(load_study(sys.argv[1]));"
        "print({'torch', 'transformers', 'prefect', 'dask'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code, study_file], text=True) == "set()\n"
