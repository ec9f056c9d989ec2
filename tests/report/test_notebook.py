from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from pftools import plots
from pftools.store.results import write_results
from tests.report.made_up import brain, made_up_results

pytestmark = pytest.mark.slow

NOTEBOOK = Path(__file__).parents[2] / "examples" / "results.ipynb"


def test_the_notebook_runs_and_shows_three_plots(tmp_path):
    results = made_up_results(brain())
    nodes = {name: node.to_dataset() for name, node in results.children.items()}
    write_results(tmp_path / "demo/results", nodes, results.attrs, "key")
    notebook = nbformat.read(NOTEBOOK, 4)

    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()

    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert sum("image/png" in output.get("data", {}) for output in outputs) == 3
    assert [output for output in outputs if output.get("name") == "stderr"] == []
    assert (tmp_path / "classification-null.pdf").stat().st_size > 0


def test_every_axis_and_colour_bar_of_the_report_has_a_label():
    figures = plots.figures(made_up_results(brain()))

    assert {"isc-affair-map", "distance-cheat-vs-para-null", "ratings"} <= set(figures)
    for name, figure in figures.items():
        for axes in filter(lambda axes: axes.axison, figure.axes):
            is_colour_bar = not axes.get_yticks().size
            assert axes.get_xlabel(), name
            assert axes.get_ylabel() or is_colour_bar, name
