import html
import json
import re

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from nilearn.image import load_img
from nilearn.reporting import get_clusters_table

from pftools.report.maps import file_labels
from pftools.report.perspective.exports import study_tables, write_maps
from pftools.report.perspective.reading import Results
from pftools.report.tables import write_tsv
from pftools.report.wording import as_markdown
from pftools.spaces import ParcelSpace
from tests.report.made_up import PEAK, brain, made_up_results

DISTANCE = "pair-cheatVsPara_analysis-distance"


@pytest.mark.parametrize("left_handed", [False, True])
def test_the_planted_peak_keeps_its_place(tmp_path, left_handed):
    space = brain(left_handed)
    results = Results(made_up_results(space))

    write_maps(results, tmp_path)

    thresholded = load_img(tmp_path / f"{DISTANCE}_stat-r_desc-thresholded_statmap.nii.gz")
    assert get_clusters_table(thresholded, 0.01)[["X", "Y", "Z"]].iloc[0].tolist() == [*PEAK]
    image = load_img(tmp_path / f"{DISTANCE}_stat-r_statmap.nii.gz")
    assert np.linalg.det(image.affine) < 0 if left_handed else np.linalg.det(image.affine) > 0
    peak = np.unravel_index(np.nanargmax(image.get_fdata()), image.shape)
    assert tuple(nib.affines.apply_affine(image.affine, peak)) == PEAK
    assert image.header["sform_code"] == space.xform_code
    np.testing.assert_array_equal(image.affine, space.affine)
    np.testing.assert_array_equal(image.get_fdata()[space.mask], results["distance"]["r"][0])
    places = study_tables(results)["clusters"][["x", "y", "z", "hemisphere"]]
    assert places.to_numpy().tolist() == [[*PEAK, "left"]] * 5
    index = pd.read_csv(tmp_path / "index.tsv", sep="\t")
    assert sorted(index["file"]) == sorted(path.name for path in tmp_path.glob("*.nii.gz"))
    for file in index["file"]:
        assert re.fullmatch(r"([a-z]+-[A-Za-z0-9]+_)+statmap\.nii\.gz", file)
        sidecar = json.loads((tmp_path / file.replace(".nii.gz", ".json")).read_bytes())
        assert sidecar["Thresholded"] == ("desc-thresholded" in file)
        assert sidecar["CoordinateSystem"] == "mni"


def test_a_thresholded_map_holds_the_tabulated_clusters_only(tmp_path):
    space = brain()
    tree = made_up_results(space)
    tree["distance/p_fwer"].values[0, -1] = 0.01  # a lone voxel, which has no row
    tree["distance/r"].values[0, -1] = 0.5
    results = Results(tree)

    write_maps(results, tmp_path)

    image = nib.load(tmp_path / f"{DISTANCE}_stat-r_desc-thresholded_statmap.nii.gz").get_fdata()
    (voxels,) = results.clusters.query("analysis == 'distance'")["voxels"]
    assert np.count_nonzero(image) == voxels
    assert image[space.mask][-1] == 0


def test_regions_are_exported_as_tables(tmp_path):
    results = Results(made_up_results(ParcelSpace(tuple("abcdefg"))))

    write_maps(results, tmp_path)

    table = pd.read_csv(tmp_path / f"{DISTANCE}_statmap.tsv", sep="\t")
    assert table["region"].tolist() == list("abcdefg")
    np.testing.assert_allclose(table["r"], results["distance"]["r"][0], rtol=1e-6)
    np.testing.assert_array_equal(table["significant"], results["distance"]["p_fwer"][0] < 0.05)


def test_long_tables_pair_each_value_with_its_labels():
    tree = made_up_results(brain())
    tree["finetuning/accuracy"].values[0, 1] = 0.25

    tables = study_tables(Results(tree))

    accuracy = tables["accuracy"].set_index(["model", "task"])["accuracy"]
    assert (accuracy["cheat", "para"], accuracy["para", "cheat"]) == (0.25, 0.52)
    row = tables["model_distances"].set_index(["pair", "segment"]).loc["control0 vs control1", 3]
    assert (row["model_distance"], row["onset"]) == (tree["distance/model_distance"][1, 3], 12)


@given(st.lists(st.text()))
@example(["a b", "a_b", "aB", "AB", "aB2", "../..", "פרנויה", "x" * 300, "x" * 301])
def test_file_labels_are_safe_and_distinct(texts):
    names = file_labels(texts)

    assert len({name.lower() for name in names.values()}) == len(set(texts))
    assert all(re.fullmatch("[A-Za-z0-9]{1,52}", name) for name in names.values())


def test_a_spreadsheet_finds_no_formula_and_numbers_stay_numbers(tmp_path):
    texts = ["=1+1", " \t+1", "-2", "@SUM(A1)", 'say\t"so"\r\n=3', "café"]

    write_tsv(pd.DataFrame({"text": texts, "=x": -1.5}), tmp_path / "table.tsv")

    table = pd.read_csv(tmp_path / "table.tsv", sep="\t")
    assert table["text"].tolist() == ["'=1+1", "'+1", "'-2", "'@SUM(A1)", 'say "so" =3', "café"]
    assert table["'=x"].tolist() == [-1.5] * 6


@given(st.text(st.sampled_from([*"!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~ \n1a", "é"]), min_size=1))
@example("![x](http://a.example/x.png) <img src=x> **b** | `c` &amp; 0.47")
@example("1. one")
def test_markdown_shows_any_text_as_it_is(text):
    page = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(as_markdown(text))
    inner = page.strip().removeprefix("<p>").removesuffix("</p>")
    assert "<" not in inner
    assert html.unescape(inner) == " ".join(text.split())
