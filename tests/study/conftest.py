import numpy as np
import pytest
import yaml

from pftools_flows.study import load_study, study_template


@pytest.fixture
def study_file(tmp_path):
    """The file that `pftools init` writes, with small inputs beside it."""
    rng = np.random.default_rng(0)
    participants = ["participant_id\tgroup\tpath"]
    for number in range(8):
        np.save(tmp_path / f"{number}.npy", rng.normal(size=(82, 3)))
        (tmp_path / f"{number}.json").write_text('{"RepetitionTime": 2}')
        participants.append(f"0{7 - number}\t{('paranoia', 'affair')[number % 2]}\t{number}.npy")
    tables = {
        "participants.tsv": participants,
        "segments.tsv": ["onset\toffset\ttext"]
        + [f"{4 * n}\t{4 * n + 4}\tSentence {n}" for n in range(40)],
        "ratings.tsv": ["A\tB"] + [f"{n % 5}\t{n % 3}" for n in range(40)],
        "stories.csv": ["text,label"]
        + [
            f"{label} {n},{label}" for label in ("cheating", "paranoia", "other") for n in range(20)
        ],
        "study.yaml": [study_template("perspective")],
    }
    for name, lines in tables.items():
        (tmp_path / name).write_text("\n".join(lines) + "\n")
    return tmp_path / "study.yaml"


@pytest.fixture
def changed_study(study_file):
    """Load that study with some options, given by their dotted names, set otherwise."""

    def load(changes):
        study = yaml.safe_load(study_file.read_text())
        for option, value in changes.items():
            *parents, key = option.split(".")
            section = study
            for parent in parents:
                section = section.setdefault(parent, {})
            section[key] = value
        study_file.write_text(yaml.safe_dump(study, sort_keys=False))
        return load_study(study_file)

    return load
