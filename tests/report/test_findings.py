import subprocess
import sys

import pytest

from pftools.report.publish import summarise
from pftools.report.wording import p_value
from pftools.spaces import ParcelSpace
from tests.report.made_up import brain, made_up_results


@pytest.fixture
def results():
    return made_up_results(brain())


def test_a_usual_study_fits_a_screen_and_needs_no_caution(results):
    findings = summarise(results)

    text = "\n".join(findings.statements)
    assert len(findings.statements) <= 11
    assert findings.cautions == []
    assert f"Selected {results['isc/selected'].sum().item():,} of 2,890 voxels" in text
    assert "cheat 93.0%, para 91.0%" in text
    assert "peak balanced accuracy 95.0% at (-48, -24, 8) mm, corrected p = 0.005" in text
    assert "r = 0.47 with the models' distance; net of duration and position r = 0.39" in text
    better = (results["advantage/t_p_fwer"] < 0.05).sum().item()
    assert f"beat the control control0 vs control1 in {better} voxels (R² contrast)" in text
    assert "no finding in any analysis: control0 vs control1" in text


@pytest.mark.parametrize(
    ("variable", "index", "value", "caution"),
    [
        ("subjects/included", 7, False, "Left out of every analysis: s07 (paranoia"),
        ("finetuning/learned", 1, False, "The model para did not learn its task: 91.0% on 90"),
        ("ratings/p", 1, 0.049, "control0 vs control1 is significant (Ratings)"),
        ("distance/r_with_study", 1, 0.97, "is no null: its distance correlates with the study's"),
        ("quality/best_shift", 2, -3, "Out of step with their group, in volumes: s02 (-3)"),
        ("quality/isc", 4, 0.01, "under a quarter of their group's median: s04 (0.01)"),
        ("advantage/r_p_fwer", 0, 0.5, "Distance: in none of the voxels found do the study's"),
        ("isc/permutations", (0, 3), 10_000, "drew up to 10,000 permutations"),
    ],
)
def test_each_doubt_gets_one_caution(results, variable, index, value, caution):
    results[variable].values[index] = value

    (found,) = summarise(results).cautions

    assert caution in found


def test_a_p_equal_to_alpha_is_not_significant(results):
    results["ratings/p"].values[:] = 0.05

    findings = summarise(results)

    assert findings.cautions == []
    assert any(line.endswith("p = 0.05, not significant.") for line in findings.statements)


def test_too_few_permutations_and_notes_are_cautions(results):
    results["isc/p"].values[0, 0] = 1 / (1 + results["isc/permutations"].values.flat[0])
    results["isc/q"].values[0, 0] = 0.02
    results.attrs["notes"] = ["Two segments were dropped."]

    assert summarise(results).cautions == [
        "Some voxels have the smallest possible p and were still not selected: "
        "raise statistics.max_selection_permutations.",
        "Two segments were dropped.",
    ]


@pytest.mark.parametrize(
    ("options", "caution"),
    [
        ({"select": False}, "No voxel was selected"),
        ({"planted": ()}, "No cluster survived"),
        ({"planted": ("study", "control")}, "significant (Classification, R² contrast, Distance)"),
    ],
)
def test_outcomes_that_need_a_caution(options, caution):
    (found,) = summarise(made_up_results(brain(), **options)).cautions
    assert caution in found


def test_significant_voxels_in_small_clusters_are_not_called_insignificant():
    results = made_up_results(brain(), planted=())
    results["distance/p_fwer"].values[0, results["isc/selected"].values.argmax()] = 0.01

    assert "1 significant voxel, but no cluster of 1000 mm³" in str(summarise(results).statements)


def test_regions_are_named():
    statements = summarise(made_up_results(ParcelSpace(("A1", "TPJ", "V1")))).statements
    assert any("when the models do in 3 regions; peak r 0.58 at TPJ" in line for line in statements)


def test_findings_import_no_plotting_library():
    code = "import sys, pftools.report.publish, pftools.report.perspective.findings"
    code += "; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"matplotlib", "nilearn"} & set(loaded)


@pytest.mark.parametrize(
    ("p", "text"),
    [(50 / 1001, "0.04995"), (0.05, "0.05"), (50 / 10_001, "0.0049995"), (1 / 1001, "0.000999")],
)
def test_no_p_is_rounded_onto_a_level(p, text):
    assert p_value(p) == text
