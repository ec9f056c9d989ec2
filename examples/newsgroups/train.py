"""Train the paper's four control models: python train.py [FOLDER ...]

Each FOLDER has a folder of posts per newsgroup, as `20news-bydate-train` has. Without any,
scikit-learn downloads 20 Newsgroups (Ken Lang and Jason Rennie). The models land in
`results/models/NAME`; a study takes one as `variants: {NAME: {model: that folder}}`.
A run that was stopped goes on from its last finished epoch.
"""

import argparse
from pathlib import Path

import pandas as pd
from sklearn.datasets import fetch_20newsgroups

from pftools.inputs.corpora import CorpusReader
from pftools.language.finetune import finetune, score_tasks
from pftools.language.settings import TrainingSettings
from pftools.language.splits import make_tasks

HERE = Path(__file__).parent
LABELS = {
    "space": ("sci.space", "sci.crypt"),
    "med": ("sci.med", "sci.crypt"),
    "guns": ("talk.politics.guns", "talk.politics.misc"),
    "mideast": ("talk.politics.mideast", "talk.politics.misc"),
}
# Table S1 of Tikochinski et al.: models in rows, tasks in columns.
PAPER = [
    [0.90, 0.72, 0.48, 0.45],
    [0.51, 0.95, 0.40, 0.37],
    [0.28, 0.45, 0.87, 0.68],
    [0.49, 0.49, 0.45, 0.80],
]


def download():
    table = HERE / "data" / "newsgroups.csv"
    table.parent.mkdir(exist_ok=True)
    groups = sorted({label for pair in LABELS.values() for label in pair})
    posts = fetch_20newsgroups(subset="all", categories=groups, remove=["headers"])
    labels = [posts.target_names[target] for target in posts.target]
    pd.DataFrame({"text": posts.data, "label": labels}).to_csv(table, index=False)
    return [table]


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folders", nargs="*", type=Path)
parser.add_argument("--base", default="google-bert/bert-base-uncased")
parser.add_argument("--max-per-label", type=int)
parser.add_argument("--max-windows", type=int, help="read only the start of each post")
parser.add_argument("--max-epochs", type=int, default=TrainingSettings().max_epochs)
parser.add_argument("--output", type=Path, default=HERE / "results")
arguments = parser.parse_args()

reader, roots, output = CorpusReader(), arguments.folders or download(), arguments.output
corpora = {name: reader.read(roots, [yes], [no]) for name, (yes, no) in LABELS.items()}
tasks = make_tasks(corpora, dict.fromkeys(corpora, arguments.max_per_label), seed=0)
models = {name: output / "models" / name for name in tasks}
for name, folder in models.items():
    if (folder / "README.md").exists():  # the model card is written last
        print(f"{name}: keeping the model in {folder}")
        continue
    record = finetune(
        arguments.base,
        tasks[name],
        TrainingSettings(max_windows=arguments.max_windows, max_epochs=arguments.max_epochs),
        folder,
        frozen_cache=output / "frozen",
        checkpoint=output / "checkpoints" / name,
    )
    print(f"{name}: development accuracy {record.dev_accuracy}, {record.seconds:.0f} s", flush=True)

accuracy = score_tasks(models, tasks, arguments.base, frozen_cache=output / "frozen")
paper = pd.DataFrame(PAPER, accuracy.index, accuracy.columns)
print(pd.concat({"here": accuracy, "paper": paper}, axis=1).round(2))
for name, documents in tasks.items():
    own, tested = accuracy.loc[name, name], (documents["part"] == "test").sum()
    print(f"{name}: {own:.3f}, standard error {(own * (1 - own) / tested) ** 0.5:.3f}")
