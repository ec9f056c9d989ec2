import shutil
import subprocess
import sys

import huggingface_hub
import pytest
import safetensors.torch
import torch

from pftools.errors import InputError
from pftools.language.hub import check_model, model_folder, model_identity
from pftools.language.pretrained import Pretrained
from pftools.simulate.texts import DEMO_MODEL


@pytest.fixture
def copy(tiny_model, tmp_path):
    return shutil.copytree(tiny_model(), tmp_path / "copy")


@pytest.fixture
def no_network(monkeypatch):
    def refuse(*arguments, **options):
        raise ConnectionError("no route")

    return lambda: monkeypatch.setattr(huggingface_hub, "snapshot_download", refuse)


def test_a_folders_identity_follows_its_content(tiny_model, copy):
    (copy / "notes.txt").write_text("not part of the model")
    assert model_identity(copy) == model_identity(tiny_model())
    with (copy / "config.json").open("a") as config:
        config.write("\n")
    assert model_identity(copy) != model_identity(tiny_model())


def test_a_link_that_was_never_fetched_counts_as_absent(tiny_model, copy):
    (copy / "added_tokens.json").symlink_to("nowhere")
    assert model_identity(copy) == model_identity(tiny_model())


def test_a_downloaded_model_needs_no_network(no_network):
    revision = model_folder(DEMO_MODEL).name
    no_network()
    assert model_identity(DEMO_MODEL) == revision
    assert len(revision) == 40


def test_an_unavailable_model_is_an_input_error(no_network):
    no_network()
    with pytest.raises(InputError, match=r"nobody/nothing.*no route"):
        model_identity("nobody/nothing")


def test_pickled_weights_are_refused(copy):
    (copy / "model.safetensors").rename(copy / "pytorch_model.bin")
    with pytest.raises(InputError, match=r"lacks model\.safetensors"):
        check_model(str(copy))


def test_a_missing_folder_is_refused(tmp_path):
    with pytest.raises(InputError, match="neither a folder nor"):
        check_model(str(tmp_path / "absent"))


def test_absent_weights_are_not_replaced_by_noise(copy):
    weights = safetensors.torch.load((copy / "model.safetensors").read_bytes())
    del weights["encoder.layer.0.output.dense.weight"]
    safetensors.torch.save_file(weights, copy / "model.safetensors")
    with pytest.raises(InputError, match="lacks 1 of its weights"):
        Pretrained(copy, torch.device("cpu"))


def test_checking_a_study_imports_no_torch(tiny_model):
    program = (
        "import sys; from pftools.language import hub, settings, splits;"
        "hub.model_identity(sys.argv[1]); print({'torch', 'transformers'} & set(sys.modules))"
    )
    output = subprocess.check_output([sys.executable, "-c", program, tiny_model()], text=True)
    assert output.strip() == "set()"
