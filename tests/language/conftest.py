import pytest
import torch
from transformers import AutoConfig, AutoModel, AutoTokenizer

from pftools.language.settings import TrainingSettings
from pftools.language.splits import make_tasks
from pftools.simulate.texts import DEMO_MODEL, OTHER, PERSPECTIVES, demo_corpus

SIZES = {"hidden_size": 32, "num_hidden_layers": 4, "num_attention_heads": 2}
OWN_SIZES = {
    "distilbert": {"hidden_dim": 48},
    "roberta": {"max_position_embeddings": 66},
    "mpnet": {"max_position_embeddings": 66},
    "electra": {"embedding_size": 16},
    "albert": {"embedding_size": 16},
    "modernbert": {"local_attention": 40, "pad_token_id": 0},
}


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    """The folder of a small random model of an architecture, which reads 64 tokens at most."""
    root = tmp_path_factory.mktemp("models")

    def folder(architecture="bert"):
        if not (root / architecture).exists():
            source = "FacebookAI/roberta-base" if architecture == "roberta" else DEMO_MODEL
            tokenizer = AutoTokenizer.from_pretrained(source)
            sizes = {**SIZES, "intermediate_size": 48, "max_position_embeddings": 64}
            sizes |= OWN_SIZES.get(architecture, {})
            config = AutoConfig.for_model(
                architecture, vocab_size=len(tokenizer), initializer_range=0.1, **sizes
            )
            torch.manual_seed(0)
            AutoModel.from_config(config).save_pretrained(root / architecture)
            tokenizer.save_pretrained(root / architecture)
        return str(root / architecture)

    return folder


@pytest.fixture(scope="session")
def settings():
    return TrainingSettings(
        window=24,
        overlap=4,
        attention_size=8,
        dense_size=8,
        trained_layers=2,
        max_epochs=3,
        patience=3,
    )


@pytest.fixture(scope="session")
def demo_tasks():
    """The two perspectives' tasks, with at most `cap` documents of each label."""

    def tasks(cap):
        corpus = demo_corpus()
        corpora = {
            label: corpus[corpus["label"].isin([label, OTHER])].assign(
                target=lambda rows: (rows["label"] != OTHER).astype(int)
            )
            for label in PERSPECTIVES
        }
        return make_tasks(corpora, dict.fromkeys(corpora, cap), seed=0)

    return tasks
