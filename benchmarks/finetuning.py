"""Fine-tuning against `transformers.Trainer`: two variants that share a negative class.

python -m benchmarks.finetuning FOLDER... [--base MODEL] [--posts 40] [--whole]

Each FOLDER has a folder of posts per newsgroup. Both sides train the same classifier on the same
windows for four epochs, with evaluation. Trainer is timed on one epoch of the first variant and
scaled by tokens; with --whole it runs in full, which also gives its accuracy.
"""

import pftools.language  # noqa: F401  (both sides get its setting of torch's threads)

# isort: split
import argparse
import tempfile
from functools import partial
from pathlib import Path
from unittest import mock

import pandas as pd
import torch
from torch.nn.utils.rnn import pad_sequence
from transformers import PrinterCallback, Trainer, TrainingArguments

from benchmarks.timing import seconds
from pftools.compute.devices import choose_device, fastest_precision
from pftools.inputs.corpora import CorpusReader
from pftools.language.classifier import Head
from pftools.language.encoder import Encoder
from pftools.language.finetune import finetune
from pftools.language.pretrained import Pretrained
from pftools.language.settings import TrainingSettings
from pftools.language.splits import make_tasks
from pftools.language.training import Training
from pftools.language.windows import cut_windows

EPOCHS = 4
SETTINGS = TrainingSettings(max_epochs=EPOCHS, patience=EPOCHS)


class PlainClassifier(torch.nn.Module):
    """The whole encoder on every window in every step, padded to the batch's longest."""

    def __init__(self, pretrained):
        super().__init__()
        self.encoder = pretrained.model.requires_grad_(False)
        Encoder(pretrained, SETTINGS.trained_layers).trained.requires_grad_(True)
        self.head = Head(self.encoder.config.hidden_size, SETTINGS, outputs=1)

    def forward(self, tokens, mask, counts, labels):
        states = self.encoder(input_ids=tokens, attention_mask=mask).last_hidden_state
        own = mask * mask.roll(-1, dims=1)  # without each window's first and last token
        own[:, 0] = own[:, -1] = 0
        means = (states * own[..., None]).sum(dim=1) / own.sum(dim=1, keepdim=True)
        logits = self.head(means, counts.tolist())[:, 0].float()
        loss = torch.nn.functional.binary_cross_entropy_with_logits(logits, labels)
        return {"loss": loss, "logits": logits}


def collate(batch):
    windows = [window for document, _ in batch for window in document]
    return {
        "tokens": pad_sequence(windows, batch_first=True),
        "mask": pad_sequence([torch.ones_like(window) for window in windows], batch_first=True),
        "counts": torch.tensor([len(document) for document, _ in batch]),
        "labels": torch.tensor([float(target) for _, target in batch]),
    }


def examples(pretrained, documents, part):
    chosen = documents[documents["part"] == part]
    windows = cut_windows(pretrained, list(chosen["text"]), SETTINGS.window, SETTINGS.overlap)
    return list(zip(windows, chosen["target"], strict=True))


def with_trainer(base, documents, epochs, bfloat16, device):
    """Seconds in `train`, and the development accuracy by epoch."""
    pretrained = Pretrained(base, device)
    with tempfile.TemporaryDirectory() as folder:
        trainer = Trainer(
            PlainClassifier(pretrained),
            TrainingArguments(
                folder,
                num_train_epochs=epochs,
                per_device_train_batch_size=SETTINGS.batch_size,
                per_device_eval_batch_size=1 if device.type == "cpu" else 8,  # its fastest
                learning_rate=SETTINGS.learning_rate,
                lr_scheduler_type="constant",
                eval_strategy="epoch",
                save_strategy="no",
                bf16=bfloat16,
                use_cpu=device.type == "cpu",
                remove_unused_columns=False,
                disable_tqdm=True,
                report_to=[],
            ),
            data_collator=collate,
            train_dataset=examples(pretrained, documents, "train"),
            eval_dataset=examples(pretrained, documents, "dev"),
            compute_metrics=lambda out: {"right": ((out.predictions > 0) == out.label_ids).mean()},
        )
        trainer.remove_callback(PrinterCallback)
        span = seconds(trainer.train)
    return span, [
        entry["eval_right"] for entry in trainer.state.log_history if "eval_right" in entry
    ]


def with_pftools(base, tasks, device):
    """Seconds from an empty cache, loading and saving included, and each variant's accuracies."""

    def all_epochs(self):  # a perfect development score would stop it early
        return len(self.record.dev_accuracy) >= EPOCHS

    scores = []
    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch.object(Training, "_finished", all_epochs),
    ):
        train = partial(finetune, frozen_cache=Path(folder, "frozen"), device=str(device))

        def run():
            for name, documents in tasks.items():
                scores.append(train(base, documents, SETTINGS, Path(folder, name)).dev_accuracy)

        return seconds(run), scores


def compare(base, tasks, device, whole=False):
    ours, scores = with_pftools(base, tasks, device)
    print(f"pftools on {device}: {ours:.0f} s; best accuracy {[max(each) for each in scores]}")
    pretrained = Pretrained(base, device)
    tokens = pd.Series(
        {
            name: sum(
                len(window)
                for part in ("train", "dev")
                for windows, _ in examples(pretrained, documents, part)
                for window in windows
            )
            for name, documents in tasks.items()
        }
    )
    # Emulated bfloat16 is far slower than float32, and would only flatter the ratio.
    native = fastest_precision(device) == torch.bfloat16
    for bfloat16 in [False, True] if native else [False]:
        sample = list(tasks) if whole else list(tasks)[:1]
        epochs = EPOCHS if whole else 1
        runs = [with_trainer(base, tasks[name], epochs, bfloat16, device) for name in sample]
        peer = sum(span for span, _ in runs) * EPOCHS / epochs * tokens.sum() / tokens[sample].sum()
        accuracy = f"; best accuracy {[max(each) for _, each in runs]}" if whole else ""
        precision = "bfloat16" if bfloat16 else "float32"
        print(f"Trainer in {precision}: {peer:.0f} s, {peer / ours:.2f}× as long{accuracy}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--base", default="google-bert/bert-base-uncased")
    parser.add_argument("--posts", type=int, default=40, help="per class")
    parser.add_argument("--whole", action="store_true")
    arguments, reader = parser.parse_args(), CorpusReader()
    corpora = {
        name: reader.read(arguments.folders, [f"sci.{name}"], ["sci.crypt"])
        for name in ("space", "med")
    }
    tasks = make_tasks(corpora, dict.fromkeys(corpora, arguments.posts), seed=0)
    compare(arguments.base, tasks, choose_device(), arguments.whole)


if __name__ == "__main__":
    main()
