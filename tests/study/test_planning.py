import pickle

import numpy as np
import pytest
from scipy import signal, stats

from pftools import InputError
from pftools.inputs.scans import read_scan
from pftools_flows.perspective.study.description import describe_plan
from pftools_flows.perspective.study.planning import plan_study

WITHOUT_VARIANTS = {"models.variants": {}, "groups": {}}


def test_the_template_plans(changed_study):
    plan = plan_study(changed_study({"story.ratings": "ratings.tsv"}))
    assert [scan.subject for scan in plan.scans] == [f"0{number}" for number in range(8)]
    assert list(plan.groups.items()) == [("affair", "cheat"), ("paranoia", "para")]
    np.testing.assert_allclose(plan.time, (np.arange(2, 81) + 0.5) * 2 - 4.5)
    assert plan.segments.index.tolist() == plan.ratings.index.tolist() == list(range(39))
    assert set(plan.tasks["cheat"]["label"]) == {"cheating", "other"}
    description = describe_plan(plan)
    for fact in ("affair: 4 subjects", "TR of 2 s", "cheat vs para", "Dropped 1 of 40 segments"):
        assert fact in description


def test_without_variants_every_group_has_the_base_model(changed_study):
    plan = plan_study(changed_study(WITHOUT_VARIANTS))
    assert (plan.groups, plan.tasks) == ({"affair": "base", "paranoia": "base"}, {})
    assert "Classification" not in describe_plan(plan)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"groups": {"affair": "cheat"}}, "groups: .* at least two groups"),
        ({"groups.paranoia": "cheat"}, "groups: several groups have the model cheat"),
        ({"groups.affair": "chaet"}, "groups.affair: .* Did you mean 'cheat'"),
        ({"groups": {"afair": "cheat", "paranoia": "para"}}, "afair: .* Did you mean 'affair'"),
        ({"controls": [["base"]]}, "controls.0: .* one model for each"),
        ({"controls": [["base", "base"]]}, "controls.0: .* repeats a model"),
        ({"controls": [["cheat", "para"]]}, "controls.0: .* already"),
        ({**WITHOUT_VARIANTS, "controls": [["a", "b"]]}, "controls: there are no"),
        ({"models.components": 38}, "models.components: .* 39 segments allow. Use at most 37"),
        ({"models.base": "./absent"}, "models.base: "),
        ({"models.variants.cheat.positive": "cheting"}, "cheat: .* Did you mean 'cheating'"),
        ({"models.variants.cheat.max_per_label": 3}, "models.variants: .* too few"),
        ({"statistics.selection_skip": 140}, "statistics.selection_skip: "),
        ({"statistics.permutations": 19}, "statistics.permutations: .* at least 20"),
        ({"statistics.selection_q": 1e-6}, "statistics.max_selection_permutations: "),
        ({"story": {}}, "story: has neither"),
        ({"story.segments": "segment.tsv"}, "story.segments: .* Did you mean 'segments.tsv'"),
        ({"bold.onset": 21}, "bold: the scan of .* Check `bold.onset`"),
        ({"output": "stories.csv"}, "output: .* not a folder"),
    ],
)
def test_impossible_studies(changed_study, changes, message):
    with pytest.raises(InputError, match=message):
        plan_study(changed_study(changes))


def test_a_group_of_one(changed_study, tmp_path):
    table = tmp_path / "participants.tsv"
    table.write_text(table.read_text().replace("affair", "afair", 1))
    with pytest.raises(InputError, match="'afair' has only 06"):
        plan_study(changed_study(WITHOUT_VARIANTS))


def test_all_problems_come_at_once(changed_study, tmp_path):
    for name in ("0.npy", "1.npy", "stories.csv"):
        (tmp_path / name).unlink()
    (tmp_path / "ratings.tsv").write_text("A\n1\n2\n")
    study = changed_study({"story.ratings": "ratings.tsv", "statistics.permutations": 5})
    with pytest.raises(InputError, match=r"study\.yaml has 6 problems") as caught:
        plan_study(study)
    message = str(pickle.loads(pickle.dumps(caught.value)))
    for part in ("0.npy", "1.npy", "stories.csv", "2 rows of ratings for 40", "permutations"):
        assert part in message


def test_alice(changed_study, tmp_path, real_data):
    files = sorted((real_data / "alice" / "rois").iterdir())
    rows = "".join(f"{file.name[:3]}\tall\t{file}\n" for file in files)
    (tmp_path / "participants.tsv").write_text(f"participant_id\tgroup\tpath\n{rows}")
    story = {"words": str(real_data / "alice" / "alice.TextGrid")}
    changes = {**WITHOUT_VARIANTS, "story": story, "bold.tr": 2, "bold.onset": -20}
    plan = plan_study(changed_study(changes))
    assert (len(plan.segments), len(plan.time)) == (182, 359)
    assert "Dropped 2 of 184" in plan.notes[0]
    assert plan.segments["text"].str.contains("what's the use of a book").any()

    every_row = (np.arange(362) + 0.5) * 2 + 20 - 4.5
    bold = {scan.subject: read_scan(scan, plan.space, every_row) for scan in plan.scans}
    assert not bold.pop("s33").any()
    series = stats.zscore(signal.detrend(np.array(list(bold.values()), float)), axis=-1)
    r = stats.pearsonr(series, series.sum(axis=0) - series, axis=-1).statistic
    expected = [0.2931, 0.1817, 0.3878, 0.2658, 0.2173, 0.1422]
    np.testing.assert_allclose(np.tanh(np.arctanh(r).mean(axis=0)), expected, atol=1e-4)


@pytest.mark.parametrize(("by", "segments"), [("pause", 30), ("sentence", 60), ("duration", 38)])
def test_words_are_cut_by_the_chosen_rule(changed_study, tmp_path, by, segments):
    words = [f"{'a.' if n % 2 else 'b'},{n + n // 4},{n + n // 4 + 1}" for n in range(120)]
    (tmp_path / "words.csv").write_text("\n".join(["word,onset,offset", *words]))
    story = {"words": {"path": "words.csv", "cut": {"by": by}}}
    plan = plan_study(changed_study({"story": story, "models.components": 4}))
    assert len(plan.segments) == segments


def test_an_aligners_capitals_are_lowered_although_a_few_words_lack_them(changed_study, tmp_path):
    words = [f"{'CAT' if n % 50 else 'cat'},{n + n // 4},{n + n // 4 + 1}" for n in range(120)]
    (tmp_path / "words.csv").write_text("\n".join(["word,onset,offset", *words]))
    plan = plan_study(changed_study({"story": {"words": "words.csv"}, "models.components": 4}))
    assert set(" ".join(plan.segments["text"]).split()) == {"cat"}


def test_transposed_matrices_are_refused_unless_their_columns_are_named(changed_study, tmp_path):
    for number in range(8):
        np.save(tmp_path / f"{number}.npy", np.random.default_rng(number).normal(size=(200, 82)))
    with pytest.raises(InputError, match="may be transposed"):
        plan_study(changed_study({}))
    named = changed_study({"bold.regions": [f"r{number}" for number in range(82)]})
    assert plan_study(named).space.size == 82
