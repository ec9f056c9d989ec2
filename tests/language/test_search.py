import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError
from safetensors.torch import load_file

from pftools.compute.devices import choose_device
from pftools.language import classifier, training
from pftools.language.encoder import SPLIT_ENCODERS
from pftools.language.finetune import finetune
from pftools.language.search import Outcome, Search
from pftools.language.settings import SearchSettings, TrainingSettings
from pftools.simulate.texts import PERSPECTIVES


def planted_accuracy(trial):
    """Best with a window of 512 and a learning rate of 1e-5, which the defaults are not."""
    return 0.6 + 0.2 * (trial.window == 512) + 0.15 * (trial.learning_rate == 1e-5)


def finish(search):
    rounds = []
    while trials := search.ask():
        rounds.append(trials)
        search.tell([Outcome(t.settings, [planted_accuracy(t.settings)], False) for t in trials])
    return rounds


@settings(max_examples=6)
@given(st.integers(1, 14), st.integers(0, 100))
def test_a_search_spends_its_budget_on_distinct_valid_settings(trials, seed):
    start = TrainingSettings(seed=seed)
    first, second = (Search(start, SearchSettings(trials=trials)) for _ in range(2))
    tried = [trial.settings for one_round in finish(first) for trial in one_round]
    assert len(set(tried)) == len(tried) == trials
    assert tried[0] == start
    assert all(TrainingSettings(**one.model_dump()) == one for one in tried)
    assert tried == [trial.settings for one_round in finish(second) for trial in one_round]


def test_a_search_finds_planted_settings_and_prunes_by_the_median():
    search = Search(TrainingSettings(), SearchSettings(trials=24))
    first, second, *_ = finish(search)
    assert (search.best.settings.window, search.best.settings.learning_rate) == (512, 1e-5)
    assert first[0].floors == ()
    assert second[0].floors == (np.median([planted_accuracy(t.settings) for t in first]),) * 3


def test_a_large_budget_is_spent_after_the_sampler_has_converged():
    assert sum(map(len, finish(Search(TrainingSettings(), SearchSettings(trials=70))))) == 70


def test_a_small_space_ends_the_search_early():
    space = {"window": [64], "overlap": [0, 64], "attention_size": [8], "dense_size": [8]}
    assert sum(map(len, finish(Search(TrainingSettings(), SearchSettings(**space))))) == 3
    with pytest.raises(ValidationError, match="smaller overlap"):
        SearchSettings(window=[64], overlap=[64])


@pytest.fixture
def train(tiny_model, demo_tasks, settings, tmp_path):
    def run(name, **options):
        documents, output = demo_tasks(14)[PERSPECTIVES[0]], name and tmp_path / name
        frozen = tmp_path / "frozen"
        return finetune(tiny_model(), documents, settings, output, frozen_cache=frozen, **options)

    return run


@pytest.mark.parametrize(("floors", "epochs"), [((0.5, 0.8), 2), ((0.6, 0.7), 3), ((0.9,), 1)])
def test_a_trial_below_its_floor_is_pruned(train, monkeypatch, floors, epochs):
    scores = iter([0.6, 0.7, 0.8])
    monkeypatch.setattr(training, "accuracy", lambda *_: next(scores))
    record = train(None, floors=floors)
    assert (len(record.dev_accuracy), record.pruned) == (epochs, epochs < 3)


def test_running_out_of_memory_shrinks_the_passes_and_not_the_batch(train, monkeypatch, tmp_path):
    monkeypatch.setattr(classifier.Classifier, "train", lambda self, mode=True: self)  # no dropout
    roomy = train("roomy")
    encoder = SPLIT_ENCODERS[choose_device().type]
    plain, refused = encoder.means, []

    def cramped(self, states, lengths):
        if len(states) > 64:
            refused.append(len(states))
            raise torch.OutOfMemoryError
        return plain(self, states, lengths)

    monkeypatch.setattr(encoder, "means", cramped)
    assert train("cramped").train_loss == pytest.approx(roomy.train_loss, abs=1e-5)
    assert refused
    first, second = (
        load_file(tmp_path / name / "head.safetensors") for name in ("roomy", "cramped")
    )
    torch.testing.assert_close(first, second, atol=2e-4, rtol=0)


def test_the_model_card_says_how_the_model_was_made(train, tmp_path):
    record = train("model")
    card = (tmp_path / "model" / "README.md").read_text()
    assert f"kept epoch {record.best_epoch}" in card
    assert f"{PERSPECTIVES[0]}: {{dev: 2, test: 2, train: 10}}" in card
    assert str(tmp_path.parent) not in card
