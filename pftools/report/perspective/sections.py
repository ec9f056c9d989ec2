"""The sections of a perspective study's report, in order."""

from collections.abc import Iterator
from pathlib import Path

import xarray as xr

from pftools.report.page import Block, Contents, Section, Table, picture
from pftools.report.perspective import charts
from pftools.report.perspective.control_sections import controls_section
from pftools.report.perspective.exports import study_tables, write_maps
from pftools.report.perspective.listener_sections import listeners_section
from pftools.report.perspective.map_sections import (
    analysis_sections,
    selection_section,
    viewer_section,
)
from pftools.report.perspective.methods import methods_section
from pftools.report.perspective.reading import Results
from pftools.report.perspective.story_sections import ratings_section, story_section
from pftools.report.reading import labels
from pftools.report.wording import number, percent


def contents(tree: xr.DataTree, maps: Path) -> Contents:
    results = Results(tree)
    if "isc" in results:
        write_maps(results, maps)
    # Each with the node that it needs.
    parts = [
        (viewer_section, "isc"),
        (selection_section, "isc"),
        (analysis_sections, "isc"),
        (story_section, "distance"),
        (ratings_section, "ratings"),
        (controls_section, "distance"),
        (_robustness, "robustness"),
        (_finetuning, "finetuning"),
        (_search, "search"),
        (listeners_section, "subjects"),
        (methods_section, "isc"),
    ]
    sections = [section for part, node in parts if node in results for section in part(results)]
    return study_tables(results), sections


def _finetuning(results: Results) -> Iterator[Section]:
    node = results["finetuning"]
    rows = [
        (model, *map(percent, scores))
        for model, scores in zip(labels(node["model"]), node["accuracy"].values, strict=True)
    ]
    rows.append(("Chance", *map(percent, node["chance"].values)))
    rows.append(("Test documents", *(f"{size:,}" for size in node["test_documents"].values)))
    table = Table(
        ["Model", *(f"Task {task}" for task in labels(node["task"]))],
        rows,
        caption="Accuracy on each task's test documents. Chance is the commoner label's share.",
    )
    curves = {"train_loss": "Training loss", "dev_accuracy": "Development accuracy"}
    pictures = [
        picture(charts.plot_learning(results, variable, name), "Rings mark the kept epochs.", name)
        for variable, name in curves.items()
        if node.sizes["epoch"] > 1
    ]
    question = "Did each model learn its own task, and how does it do on the others?"
    yield Section("Fine-tuning", question, [Block(table=table), Block(pictures=pictures)])


def _search(results: Results) -> Iterator[Section]:
    blocks = []
    for variant, trials in results.frame("search", "trial").groupby("variant", sort=False):
        rows = [
            (
                "chosen" if row.chosen else "pruned" if row.pruned else "finished",
                *map(str, (row.window, row.overlap, row.attention_size, row.dense_size)),
                f"{row.learning_rate:g}",
                percent(row.dev_accuracy),
            )
            for row in trials.itertuples()
        ]
        header = ["Trial", "Window", "Overlap", "Attention", "Dense", "Rate", "Dev. accuracy"]
        blocks.append(Block(str(variant), table=Table(header, rows), folded=True))
    yield Section("Search", "Which settings were tried? None saw the test documents.", blocks)


def _robustness(results: Results) -> Iterator[Section]:
    blocks = []
    for check in labels(results["robustness"]["check"]):
        own = results["robustness"].sel(check=check)
        rows = [
            (
                row.Index,
                number(row.map_r),
                f"{row.significant_in_study:,}",
                f"{row.significant:,}",
                number(row.overlap),
            )
            for row in own.drop_dims("voxel").to_dataframe().itertuples()
        ]
        header = ["Map", "r with the study's", "Significant there", "Significant here", "Dice"]
        caption = f"The model distances correlate at r = {number(own['distance_r'].item())}."
        blocks.append(Block(f"With {check}", table=Table(header, rows, caption=caption)))
    yield Section("Robustness", "Do the maps depend on one run's noise, or one setting?", blocks)
