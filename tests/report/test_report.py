import base64
import json
from collections import Counter
from html.parser import HTMLParser
from xml.etree import ElementTree

import pandas as pd
import pytest
import xarray as xr
from PIL import Image

from pftools.report.overview import read_overview
from pftools.report.publish import summarise, write_outputs
from pftools.spaces import ParcelSpace
from tests.report.made_up import brain, made_up_results

OF_CORPORA = ("finetuning", "classification", "contrast", "distance", "ratings", "advantage")


class Page(HTMLParser):
    """Write the outputs, and read the report as a browser would."""

    def __init__(self, results, folder):
        super().__init__()
        self.scripts, self.links, self.rows, self.texts = Counter(), [], [], []
        self._tag = None
        write_outputs(results, folder)
        self.feed((folder / "report.html").read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self._tag = tag
        if tag == "script":
            self.scripts[dict(attrs).get("type")] += 1
        self.links += [value for name, value in attrs if name in ("src", "href")]
        if tag == "tr":
            self.rows.append([])

    def handle_data(self, data):
        if (text := data.strip()) and self._tag not in ("script", "style"):
            self.texts.append(text)
            if self._tag in ("td", "th"):
                self.rows[-1].append(text)

    def images(self, kind):
        found = [link for link in self.links if link.startswith(f"data:image/{kind}")]
        return [base64.b64decode(link.partition(",")[2]) for link in found]

    @property
    def plotted_texts(self):
        charts = map(ElementTree.fromstring, self.images("svg"))
        return {text.strip() for chart in charts for text in chart.itertext()}


@pytest.fixture(scope="module")
def usual(tmp_path_factory):
    """Through a zarr store, whose text arrays have another dtype than those in memory."""
    folder = tmp_path_factory.mktemp("usual")
    made_up_results(brain()).to_zarr(folder / "results.zarr", consolidated=False)
    results = xr.open_datatree(folder / "results.zarr", engine="zarr", consolidated=False)
    return results, Page(results, folder), folder


def test_numbers_on_the_page_equal_the_stores(usual):
    results, page, _ = usual

    for row in results["clusters"].to_dataset().to_dataframe().itertuples():
        peak = f"{row.peak:.1%}" if row.analysis == "classification" else f"{row.peak:.2f}"
        cells = ["left", str(row.voxels), f"{row.extent:,.0f} mm³", "(-48, -24, 8)", peak]
        assert [*cells, f"{row.peak_p_fwer:g}"] in [each[:5] + each[-1:] for each in page.rows]
    assert ["cheat vs para", "study", "0.47", "0.39", "0.005"] in page.rows
    assert ["para", "52.0%", "91.0%", "52.0%", "52.0%"] in page.rows
    quality = results["quality"].isel(subject=3)
    cells = [f"{quality['isc'].item():.3f}", "0", f"{quality['spikes'].item():.1%}"]
    assert ["s03", "affair", "yes", "2,890", *cells] in page.rows
    assert ["s07", "paranoia", "0.0%", "100.0%"] in page.rows
    assert ["control0 vs control1", "Ratings", "0.39", "-0.03", "0.39", "0.005"] in page.rows
    assert set(summarise(results).statements) <= set(page.texts)
    assert f"observed {results['contrast/t'].max().item():.3g}" in page.plotted_texts


def test_the_page_is_offline_labelled_synthetic_and_states_its_methods(usual):
    _, page, folder = usual

    assert all(link.startswith(("data:", "#")) for link in page.links)
    assert "Synthetic data." in page.texts
    for setting in ("tiny-bert", "16 components", "199 permutations (seed 7)", "Tikochinski"):
        assert setting in " ".join(page.texts)
    tables = {path.stem for path in (folder / "tables").iterdir()}
    assert tables == {
        *("clusters", "accuracy", "ratings", "model_distances", "subjects", "assignments"),
        *("controls", "regional_neural_distance", "regional_cross_correlation"),
    }


def test_methods_cite_what_they_use_and_provenance_is_shown(usual):
    _, page, _ = usual

    cited = [text.partition(",")[0] for text in page.texts if ". (" in text and ")." in text]
    assert {"Benjamini", "Hasson", "Nichols", "Phipson"} <= set(cited)
    assert "Dupré la Tour" not in cited
    assert any("tiny-bert at 0123456789ab" in text for text in page.texts)
    for row in (["statistics.seed", "7"], ["Distance", "12.3"], ["ISC", "cached"]):
        assert row in page.rows
    assert ["/data/segments.tsv", "sha256:" + "ab" * 32] in page.rows


def test_every_figure_is_exported_for_print(usual):
    _, page, folder = usual

    files = pd.read_csv(folder / "figures/index.tsv", sep="\t")["file"]
    assert {f"figures/{file}" for file in files} == {
        text for text in page.texts if text.startswith("figures/")
    }
    for file in files:
        if file.endswith(".png"):
            assert Image.open(folder / "figures" / file).info["dpi"][0] == pytest.approx(300, 1e-3)
        else:
            assert ElementTree.parse(folder / "figures" / file).getroot().tag.endswith("svg")
    described = json.loads((folder / "maps/dataset_description.json").read_bytes())
    assert described["DatasetType"] == "derivative"
    assert described["GeneratedBy"][0]["Name"] == "pftools"


def test_the_overview_holds_the_findings_the_main_tables_and_a_brain(usual):
    results, _, folder = usual

    overview = read_overview(str(folder))

    assert overview.statements == summarise(results).statements
    assert [row["voxels"] for row in overview.tables["clusters"]] == list(
        results["clusters/voxels"]
    )
    ((caption, image),) = overview.pictures.items()
    assert caption.startswith("Classification, cheat vs para")
    assert image.startswith(b"\x89PNG")


def test_only_maps_with_something_to_show_get_a_brain(usual):
    _, page, _ = usual
    assert len(page.images("webp")) == 9  # two groups' ISC and encoding; three maps, two twice


def test_with_no_voxel_selected_the_report_says_so(tmp_path):
    page = Page(made_up_results(brain(), select=False), tmp_path)

    assert any(text.startswith("No voxel was selected") for text in page.texts)
    assert page.images("webp") == []
    assert len((tmp_path / "tables/clusters.tsv").read_text().splitlines()) == 1


def test_a_real_study_without_corpora_claims_only_what_ran(tmp_path):
    results = made_up_results(ParcelSpace(("A1", "TPJ")), without=OF_CORPORA)
    results.attrs["synthetic"] = False

    text = " ".join(Page(results, tmp_path).texts)

    assert "used without fine-tuning" in text
    assert not any(word in text for word in ("Synthetic data", "Classification", "Ratings", "mm³"))


def test_three_groups_and_hostile_labels_stay_text(tmp_path):
    groups = ("<script>alert(1)</script>", "../../up", "=cmd()")
    models = (r"$\bad{$", "_疑い", "{{ 7*7 }}")
    space = ParcelSpace(("<img src=x>", r"$\bad{$", "bell\a"))
    results = made_up_results(space, groups, models, text="=HYPERLINK(1)")
    results.attrs["name"] = "</title><script>"

    page = Page(results, tmp_path / "out")

    assert page.scripts == {
        "application/json": 1,
        "text/plain": page.scripts["text/plain"],
        None: 1,
    }
    assert "x" not in page.links
    assert {*groups, "=HYPERLINK(1)", " vs ".join(models), " vs ".join(models[1:])} <= set(
        page.texts
    )
    assert {*models, "<img src=x>"} <= page.plotted_texts
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
    for path in tmp_path.rglob("*.tsv"):
        cells = path.read_text(encoding="utf-8").replace("\n", "\t").split("\t")
        assert not any(cell.startswith("=") for cell in cells)
