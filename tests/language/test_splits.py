import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pftools.errors import InputError
from pftools.language.splits import make_tasks

sizes = st.integers(20, 150)
seeds = st.integers(0, 2**32)


def texts(topic, count):
    return [f"About {topic} number {index}" for index in range(count)]


def corpus(**texts_by_label):
    """The first label is the negative class."""
    rows = [
        (text, label, min(target, 1))
        for target, (label, own) in enumerate(texts_by_label.items())
        for text in own
    ]
    return pd.DataFrame(rows, columns=["text", "label", "target"])


@given(sizes, sizes, st.none() | st.integers(10, 160), seeds)
def test_each_label_is_capped_and_split_70_15_15(negatives, positives, cap, seed):
    documents = corpus(a=texts("a", negatives), b=texts("b", positives))
    task = make_tasks({"v": documents}, {"v": cap}, seed)["v"]
    for label, size in {"a": negatives, "b": positives}.items():
        parts = task.loc[task["label"] == label, "part"]
        assert len(parts) == min(size, cap or size)
        for part in ("dev", "test"):
            assert abs((parts == part).sum() - 0.15 * len(parts)) <= 0.5 + 1e-9


@given(sizes, sizes, st.integers(20, 60), seeds)
def test_a_text_has_one_part_whatever_its_task_label_cap_or_spelling(shared, own, cap, seed):
    crossposts = texts("both", shared)
    shouted = [f"  {text.upper().replace(' ', '   ')}\n" for text in crossposts]
    negative = texts("neither", 60)
    corpora = {
        "first": corpus(other=negative, a=crossposts + texts("a", own) + shouted[:5]),
        "second": corpus(other=negative, b=shouted + texts("b", 40)),
    }
    used = pd.concat(make_tasks(corpora, {"first": None, "second": cap}, seed).values())
    spelling = used["text"].str.lower().str.split().str.join(" ")
    assert spelling.duplicated().any()
    assert used.groupby(spelling)["part"].nunique().max() == 1


@given(sizes, seeds)
def test_row_order_and_other_variants_change_nothing(size, seed):
    negative = texts("other", 40)
    documents = corpus(other=negative, a=[*texts("a", size), "ABOUT A NUMBER 1"])
    alone = make_tasks({"v": documents}, {"v": 30}, seed)["v"]
    corpora = {
        "added": corpus(other=negative, b=texts("b", 33)),
        "v": documents.sample(frac=1, random_state=0),
    }
    pd.testing.assert_frame_equal(make_tasks(corpora, {"v": 30}, seed)["v"], alone)


def test_the_seed_chooses_the_documents():
    corpora = {"v": corpus(a=texts("a", 100), b=texts("b", 100))}
    first, second = (set(make_tasks(corpora, {"v": 20}, seed)["v"]["text"]) for seed in (0, 1))
    assert first != second


@pytest.mark.parametrize("rare", [texts("rare", 9), ["same", "Same "] * 20, [" "] * 20])
def test_a_small_class_is_refused_by_name(rare):
    with pytest.raises(InputError, match=r"'affair'.*positive class \(cheating\)"):
        make_tasks({"affair": corpus(other=texts("a", 50), cheating=rare)}, {}, 0)
