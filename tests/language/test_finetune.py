import functools
from pathlib import Path

import numpy as np
import pytest
import torch
from pydantic import ValidationError
from safetensors.torch import load_file
from scipy.linalg import subspace_angles
from transformers import AutoModel, AutoTokenizer

from pftools.compute.devices import available_cores, choose_device
from pftools.errors import InputError
from pftools.language import training
from pftools.language.finetune import finetune, score_tasks
from pftools.language.segments import segment_embeddings
from pftools.language.settings import TrainingSettings
from pftools.simulate.texts import DEMO_MODEL, DEMO_TRAINING, PERSPECTIVES, demo_story


class Killed(Exception):
    pass


def kill_in_last_epoch(done, total):
    if done > 0.7 * total:
        raise Killed


def weights(folder):
    return [(folder / name).read_bytes() for name in ("model.safetensors", "head.safetensors")]


@pytest.fixture(scope="module")
def train(tiny_model, demo_tasks, settings, tmp_path_factory):
    """Fine-tunes the tiny BERT into a folder, with some settings changed."""
    documents = demo_tasks(14)[PERSPECTIVES[0]]
    shared = functools.partial(finetune, frozen_cache=tmp_path_factory.mktemp("frozen"))

    def run(output, changes=None, **options):
        changed = settings.model_copy(update=changes)
        return shared(tiny_model(), documents, changed, output, **options)

    return run


@pytest.fixture(scope="module")
def reference(train, tmp_path_factory):
    folder = tmp_path_factory.mktemp("reference")
    return folder, train(folder)


def script_accuracies(monkeypatch, *scores):
    remaining = iter(scores)
    monkeypatch.setattr(training, "accuracy", lambda *arguments: next(remaining))


def test_only_the_top_layers_change(reference, tiny_model):
    before = load_file(Path(tiny_model(), "model.safetensors"))
    after = AutoModel.from_pretrained(reference[0]).state_dict()
    changed = {name for name in before if not torch.equal(before[name], after[name])}
    assert {name[:15] for name in changed} == {"encoder.layer.2", "encoder.layer.3"}
    assert AutoTokenizer.from_pretrained(reference[0]).tokenize("Cold ham") == ["cold", "ham"]


def test_one_seed_gives_one_model_with_a_warm_cache_or_none(train, reference, tmp_path):
    train(tmp_path / "warm")
    train(tmp_path / "uncached", frozen_cache=tmp_path / "empty", cache_bytes=0)
    train(tmp_path / "reseeded", {"seed": 1})
    assert weights(tmp_path / "warm") == weights(tmp_path / "uncached") == weights(reference[0])
    assert weights(tmp_path / "reseeded") != weights(reference[0])


def test_a_killed_run_resumes_to_the_same_model(train, tmp_path, monkeypatch):
    script_accuracies(monkeypatch, *[0.5, 0.6, 0.7] * 2)
    unbroken = train(tmp_path / "unbroken")
    with pytest.raises(Killed):
        train(tmp_path / "model", checkpoint=tmp_path / "state", progress=kill_in_last_epoch)
    shares = []
    resumed = train(
        tmp_path / "model",
        checkpoint=tmp_path / "state",
        progress=lambda done, total: shares.append(done / total),
    )
    assert 2 / 3 < shares[0] < shares[-1] == 1
    assert resumed.train_loss == unbroken.train_loss
    assert weights(tmp_path / "model") == weights(tmp_path / "unbroken")
    assert not list((tmp_path / "state").iterdir())


def test_another_runs_checkpoint_is_ignored(train, reference, tmp_path):
    with pytest.raises(Killed):
        train(tmp_path, {"seed": 1}, checkpoint=tmp_path / "state", progress=kill_in_last_epoch)
    train(tmp_path, checkpoint=tmp_path / "state")
    assert weights(tmp_path) == weights(reference[0])


def test_training_stops_early_and_keeps_the_best_epoch(train, tmp_path, monkeypatch):
    script_accuracies(monkeypatch, 0.6, 0.8, 0.7, 0.8, 0.6, 0.8)
    record = train(tmp_path / "stopped", {"max_epochs": 9, "patience": 2})
    train(tmp_path / "two epochs", {"max_epochs": 2})
    assert (record.best_epoch, len(record.train_loss)) == (2, 4)
    assert weights(tmp_path / "stopped") == weights(tmp_path / "two epochs")


def test_training_is_silent_uses_all_cores_and_restores_torch(train, tmp_path, capfd):
    usual, during = torch.get_num_threads(), set()
    torch.set_num_threads(1)
    random_state = torch.get_rng_state()
    train(tmp_path, {"max_epochs": 1}, progress=lambda *_: during.add(torch.get_num_threads()))
    after = torch.get_num_threads()
    torch.set_num_threads(usual)
    assert (during, after) == ({available_cores()}, 1)
    assert torch.equal(torch.get_rng_state(), random_state)
    assert capfd.readouterr() == ("", "")


def test_the_demo_models_learn_their_own_tasks_and_read_the_story_differently(demo_tasks, tmp_path):
    tasks, cache = demo_tasks(None), tmp_path / "frozen"
    models = {name: tmp_path / name for name in tasks}
    for name, folder in models.items():
        finetune(
            DEMO_MODEL, tasks[name], TrainingSettings(**DEMO_TRAINING), folder, frozen_cache=cache
        )
    table = score_tasks(models, tasks, DEMO_MODEL, frozen_cache=cache).to_numpy()
    assert table.diagonal().min() >= 0.9
    assert table.diagonal().mean() > table.mean()

    embeddings = [segment_embeddings(folder, demo_story()) for folder in models.values()]
    bases = [np.linalg.svd(each - each.mean(axis=0))[0][:, :16] for each in embeddings]
    assert np.degrees(subspace_angles(*bases))[2] > 45


def test_scoring_refuses_another_base_or_a_model_without_a_head(
    reference, tiny_model, demo_tasks, tmp_path
):
    score = functools.partial(score_tasks, tasks=demo_tasks(14), frozen_cache=tmp_path)
    with pytest.raises(InputError, match="not fine-tuned from"):
        score({"tuned": reference[0]}, base=tiny_model("distilbert"))
    with pytest.raises(InputError, match="no classifier head"):
        score({"plain": Path(tiny_model())}, base=tiny_model())


def test_documents_of_one_class_are_refused(tiny_model, demo_tasks, settings, tmp_path):
    documents = demo_tasks(14)[PERSPECTIVES[0]].assign(target=1)
    with pytest.raises(InputError, match="targets 0 and 1"):
        finetune(tiny_model(), documents, settings, tmp_path, frozen_cache=tmp_path)


@pytest.mark.parametrize("bad", [{"window": 128, "overlap": 128}, {"windw": 128}])
def test_impossible_settings_are_refused(bad):
    with pytest.raises(ValidationError, match=list(bad)[-1]):
        TrainingSettings(**bad)


@pytest.mark.parametrize("name", ["gpu", "cuda:first", "cuda:99"])
def test_an_unknown_device_is_refused(name):
    with pytest.raises(InputError, match=name):
        choose_device(name)


def test_max_windows_reads_only_the_start_of_each_document(
    tiny_model, demo_tasks, settings, tmp_path
):
    documents = demo_tasks(14)[PERSPECTIVES[0]]
    longer = documents.assign(text=documents["text"] + " and so on" * 20)
    first = settings.model_copy(update={"window": 12, "overlap": 0, "max_windows": 2})
    for name, each in (("short", documents), ("long", longer)):
        finetune(tiny_model(), each, first, tmp_path / name, frozen_cache=tmp_path / "frozen")
    assert weights(tmp_path / "short") == weights(tmp_path / "long")
