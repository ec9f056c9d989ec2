import pytest
import torch
from torch.nn.functional import binary_cross_entropy_with_logits
from transformers import AutoModel

from pftools.compute.devices import choose_device
from pftools.errors import InputError
from pftools.language import classifier as classifier_module
from pftools.language import frozen_states
from pftools.language.classifier import Classifier, Head
from pftools.language.encoder import SPLIT_ENCODERS, PaddedEncoder, split_encoder
from pftools.language.frozen_cache import FrozenCache
from pftools.language.hub import model_folder
from pftools.language.pretrained import Pretrained
from pftools.language.windows import cut_windows
from pftools.simulate.texts import DEMO_MODEL, demo_story

DEVICE = choose_device()
TEXTS = [" ".join(demo_story()[:count]) for count in (1, 9, 4)]
TARGETS = torch.tensor([[1.0], [0.0], [1.0]], device=DEVICE)


@pytest.fixture
def as_on_a_gpu(monkeypatch):
    monkeypatch.setitem(SPLIT_ENCODERS, "cpu", PaddedEncoder)
    monkeypatch.setattr(frozen_states, "gpu_memory", lambda device: 2**30)


def build(model, settings, cache, precision=torch.float32):
    pretrained = Pretrained(model, DEVICE)
    torch.manual_seed(0)
    classifier = Classifier(
        split_encoder(pretrained, settings.trained_layers),
        Head(pretrained.model.config.hidden_size, settings, outputs=1),
        base_identity=model,
        cache=FrozenCache(cache),
        precision=precision,
    )
    return classifier.eval(), cut_windows(pretrained, TEXTS, settings.window, settings.overlap)


def plain_logit(model, head, windows):
    """The paper's classifier on the untouched model, one window at a time."""
    states = [model(ids[None].to(DEVICE)).last_hidden_state for ids in windows]
    means = torch.stack([each[0, 1:-1].mean(0) for each in states])
    return head.dense(head.attention(means)[:, 0].softmax(0) @ means)


@pytest.mark.parametrize(
    ("architecture", "is_split"),
    [
        *[(name, True) for name in ("bert", "roberta", "distilbert", "minilm")],
        *[(name, False) for name in ("mpnet", "electra", "modernbert")],
    ],
)
@pytest.mark.parametrize("is_padded", [False, True])
def test_cached_training_has_the_plain_loss_and_gradients(
    architecture, is_split, is_padded, tiny_model, settings, tmp_path, monkeypatch, request
):
    if is_padded:
        request.getfixturevalue("as_on_a_gpu")
    # Passes so small that the later ones are recomputed.
    monkeypatch.setitem(classifier_module.TOKENS_PER_PASS, DEVICE.type, 40)
    monkeypatch.setattr(classifier_module, "PASSES_KEPT", 2)
    name = DEMO_MODEL if architecture == "minilm" else tiny_model(architecture)
    classifier, documents = build(name, settings, tmp_path)
    assert classifier.encoder.is_split == is_split

    plain = AutoModel.from_pretrained(model_folder(name)).to(DEVICE).eval()
    logits = torch.stack([plain_logit(plain, classifier.head, each) for each in documents])
    expected = binary_cross_entropy_with_logits(logits, TARGETS)
    expected.backward()
    head_gradients = [weight.grad for weight in classifier.head.parameters()]
    classifier.zero_grad()

    classifier.expect(documents)
    classifier(documents)
    if is_split:
        monkeypatch.setattr(classifier.encoder, "lower", None)  # the cache must serve everything
    loss = binary_cross_entropy_with_logits(classifier(documents), TARGETS)
    loss.backward()

    torch.testing.assert_close(loss, expected)
    torch.testing.assert_close([each.grad for each in classifier.head.parameters()], head_gradients)
    weights = classifier.encoder.pretrained.model.named_parameters()
    gradients = {name: weight.grad for name, weight in weights if weight.grad is not None}
    assert len(gradients) == len(list(classifier.layers.parameters()))
    for name, gradient in gradients.items():
        torch.testing.assert_close(gradient, plain.get_parameter(name).grad, rtol=1e-3, atol=1e-6)


@pytest.mark.usefixtures("as_on_a_gpu")
def test_what_a_gpu_has_no_room_for_is_computed_again(tiny_model, settings, tmp_path, monkeypatch):
    classifier, documents = build(tiny_model(), settings, tmp_path)
    expected, computed, lower = classifier(documents), [], classifier.encoder.lower
    first = sum(map(len, documents[0])) * 32 * 4  # bytes
    monkeypatch.setattr(frozen_states, "gpu_memory", lambda device: 4 * (first + 1))
    classifier.expect(documents)
    monkeypatch.setattr(classifier.encoder, "lower", lambda ids: computed.append(ids) or lower(ids))
    torch.testing.assert_close(classifier(documents[:1]), expected[:1])
    assert not computed
    torch.testing.assert_close(classifier(documents), expected)
    assert sum(map(len, computed)) == sum(map(len, documents[1:]))
    assert not list(tmp_path.iterdir())


def test_dropout_is_on_above_the_split_and_off_below(tiny_model, settings, tmp_path):
    classifier, documents = build(tiny_model(), settings, tmp_path)
    frozen = classifier.encoder.lower(documents[1])
    classifier.train()
    assert torch.equal(classifier.encoder.lower(documents[1]), frozen)
    assert not torch.equal(classifier(documents), classifier(documents))


def test_bfloat16_is_close_to_float32_and_cached_apart(tiny_model, settings, tmp_path):
    exact, documents = build(tiny_model(), settings, tmp_path)
    mixed, _ = build(tiny_model(), settings, tmp_path, torch.bfloat16)
    computed = mixed(documents)
    computed.sum().backward()
    assert torch.equal(mixed(documents), computed)
    torch.testing.assert_close(computed, exact(documents), rtol=0, atol=0.02)
    assert all(weight.grad.dtype == torch.float32 for weight in mixed.parameters())
    assert len(list(tmp_path.iterdir())) == (2 * len(documents) if DEVICE.type == "cpu" else 0)


@pytest.mark.parametrize(
    ("architecture", "layers", "message"),
    [("albert", 2, "no stack of separate layers"), ("bert", 5, "trained_layers to 4 or less")],
)
def test_layers_that_do_not_exist_are_refused(architecture, layers, message, tiny_model):
    with pytest.raises(InputError, match=message):
        split_encoder(Pretrained(tiny_model(architecture), DEVICE), layers)


@pytest.mark.parametrize("overlap", [0, 4, 9])
def test_windows_overlap_and_cover_the_text(overlap, tiny_model):
    pretrained = Pretrained(tiny_model(), DEVICE)
    texts = [" ".join(map(str, range(count))) for count in range(1, 35)]
    for text, windows in zip(texts, cut_windows(pretrained, texts, 12, overlap), strict=True):
        first, *later = (window[1:-1].tolist() for window in windows)
        joined = first + [token for window in later for token in window[overlap:]]
        assert pretrained.framed(joined).tolist() == pretrained.tokenizer(text)["input_ids"]
        assert all(len(window) == 12 for window in windows[:-1])
        assert all(overlap < len(window) <= 10 for window in later)


@pytest.mark.parametrize("architecture", ["bert", "roberta"])
def test_a_window_longer_than_the_model_is_refused(architecture, tiny_model):
    with pytest.raises(InputError, match="window to 64 or less"):
        cut_windows(Pretrained(tiny_model(architecture), DEVICE), TEXTS, 65, 0)
