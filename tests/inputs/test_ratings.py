import pandas as pd
import pytest

from pftools import InputError
from pftools.inputs.ratings import read_ratings
from pftools.inputs.segments import read_segments

RATERS = {rater: [f"*_{rater}"] for rater in ("IT", "JG", "MM", "VS", "YY")}
SCALES = "belief_A,belief_B,mood_A,mood_B\n1,2,3,4\n5,1,4,1\n"


def read(folder, text, raters=None):
    (folder / "ratings.csv").write_text(text)
    return read_ratings(folder / "ratings.csv", raters)


def test_a_column_per_rater(tmp_path):
    ratings = read(tmp_path, "rater_1,rater_2\n1,2\n3,1\n")
    assert ratings.to_dict("list") == {"rater_1": [1, 3], "rater_2": [2, 1]}


def test_scales_are_averaged(tmp_path):
    ratings = read(tmp_path, SCALES, {"A": ["*_A"], "B": ["belief_B", "mood_B"]})
    assert ratings.to_dict("list") == {"A": [2, 4.5], "B": [3, 1]}


@pytest.mark.parametrize(
    ("text", "raters", "message"),
    [
        (SCALES, None, "several scales per rater"),
        ("onset,A,notes\n0,1,fine\n2,3,\n", None, "'onset', 'notes' may not be ratings"),
        ("nr,A\n" + "".join(f"{n},{n % 3}\n" for n in range(9)), None, "'nr' may not be"),
        ("1,2\n3,4\n2,2\n", None, "Put a header"),
        ("A,B\n1,2\n3,2\n", None, "B gave every segment the same"),
        (SCALES, {"A": ["beleif_A"]}, "Did you mean 'belief_A'"),
        (SCALES, {"A": ["*_A"], "B": ["mood*"]}, "selected for both"),
        (SCALES, {"A": ["*_A"], "B": ["mood_B"]}, "different numbers of columns"),
    ],
)
def test_raters_are_never_guessed(tmp_path, text, raters, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text, raters)


def test_the_papers_ratings_and_segments(real_data):
    clean = real_data / "prettymouth" / "segments_ratings.csv"
    ratings, segments = read_ratings(clean, RATERS), read_segments(clean)
    alpha = 5 / 4 * (1 - ratings.var().sum() / ratings.sum(axis=1).var())
    assert alpha == pytest.approx(0.846, abs=5e-4)
    assert (segments["offset"] - segments["onset"]).mean() == pytest.approx(3.77, abs=5e-3)

    export = clean.with_name("segments_ratings_spreadsheet_export.csv")
    with pytest.raises(InputError, match="two header rows"):
        read_ratings(export, RATERS)
    pd.testing.assert_frame_equal(read_ratings(export, RATERS, header_rows=2), ratings)
    columns = {"onset": "from sec", "offset": "to sec"}
    pd.testing.assert_frame_equal(read_segments(export, columns, header_rows=2), segments)
