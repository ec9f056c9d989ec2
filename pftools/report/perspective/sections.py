"""The sections of a perspective study's report, in order."""

from pathlib import Path

import numpy as np
import xarray as xr

from pftools.report.page import Block, Contents, Section, Table, picture
from pftools.report.perspective.exports import study_tables, write_maps
from pftools.report.perspective.map_sections import analysis_sections, selection_section
from pftools.report.perspective.methods import methods_section
from pftools.report.perspective.reading import Results
from pftools.report.plots import charts
from pftools.report.reading import labels
from pftools.report.wording import number, p_value, percent


def contents(tree: xr.DataTree, maps: Path) -> Contents:
    results = Results(tree)
    write_maps(results, maps)
    return study_tables(results), _sections(results)


def _sections(results: Results) -> list[Section]:
    of_models = {
        "distance": _series,
        "ratings": _ratings,
        "robustness": _robustness,
        "finetuning": _finetuning,
        "search": _search,
    }
    return [
        selection_section(results),
        *analysis_sections(results),
        *(section(results) for node, section in of_models.items() if node in results),
        _listeners(results),
        methods_section(results),
    ]


def _series(results: Results) -> Section:
    story, pairs = results["story"], results.frame("distance", "pair")
    seconds = (story["onset"].values + story["offset"].values) / 2
    blocks = []
    for pair in pairs.query("role == 'study'")["pair"]:
        own = results["distance"].sel(pair=pair)
        distance = own["model_distance"].values
        others = {}
        if "peak_distance" in own and np.isfinite(own["peak_distance"].values).any():
            others[f"groups, at the peak {results.unit}"] = own["peak_distance"].values
        if "ratings" in results:
            others["mean rating"] = results["ratings"]["rating"].values
        series = charts.plot_series(seconds, {"model distance": distance} | others)
        pictures = [picture(series, "The cosine distance of the models, segment by segment.")]
        if others:
            caption = "Cross-correlation with the model distance. It describes, and is no test."
            pictures.append(picture(charts.plot_cross_correlation(distance, others), caption))
        blocks.append(Block(pair, pictures=pictures))
    controls = pairs.query("role == 'control'")
    if not controls.empty:
        rows = [(row.pair, number(row.r_with_study)) for row in controls.itertuples()]
        caption = "A control whose distance follows the study's is no null."
        table = Table(["Control", "r with the study's distance"], rows, caption=caption)
        blocks.append(Block(table=table))
    return Section("Distance series", "When in the story do the models part?", blocks)


def _ratings(results: Results) -> Section:
    node, pairs = results["ratings"], results.frame("ratings", "pair")
    bars = charts.plot_ratings(list(pairs["pair"]), node["r"].values, node["partial_r"].values)
    pictures = [picture(bars, "Plain and partial correlation, for each pair of models.")]
    for row in pairs.query("role == 'study'").dropna(subset="partial_r").itertuples():
        null = {"phase surrogates": node["null_r"].sel(pair=row.pair).values}
        figure = charts.plot_null(null, row.partial_r, results.alpha, "partial r")
        pictures.append(picture(figure, f"The null of {row.pair}."))
    table = Table(
        ["Models", "Role", "r", "Partial r", "p of partial r"],
        [
            (row.pair, row.role, number(row.r), number(row.partial_r), p_value(row.p))
            for row in pairs.itertuples()
        ],
        text_columns=2,
        caption=f"Agreement of the raters: Cronbach's α = {number(node['cronbach_alpha'].item())}.",
    )
    question = "Do the models part where raters say that the perspectives do?"
    return Section("Ratings", question, [Block(pictures=pictures, table=table)])


def _finetuning(results: Results) -> Section:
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
        picture(charts.plot_learning(node, variable, name), f"{name}. Rings mark the kept epochs.")
        for variable, name in curves.items()
    ]
    question = "Did each model learn its own task, and how does it do on the others?"
    return Section("Fine-tuning", question, [Block(table=table), Block(pictures=pictures)])


def _search(results: Results) -> Section:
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
    return Section("Search", "Which settings were tried? None saw the test documents.", blocks)


def _robustness(results: Results) -> Section:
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
    return Section("Robustness", "Do the maps depend on one run's noise, or one setting?", blocks)


def _listeners(results: Results) -> Section:
    subjects = results.frame("subjects", "subject")
    table = Table(
        ["Listener", "Group", "Analysed", f"Usable {results.unit}s"],
        [
            (row.subject, row.membership, "yes" if row.included else "no", f"{row.usable_voxels:,}")
            for row in subjects.itertuples()
        ],
        text_columns=3,
    )
    heading = f"{subjects['included'].sum()} of {len(subjects)} analysed"
    return Section("Listeners", blocks=[Block(heading, table=table, folded=True)])
