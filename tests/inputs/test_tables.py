import csv
import io

import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from pftools import InputError
from pftools.inputs.files import read_text, resolve_path
from pftools.inputs.tables import read_table

CLEAN = "onset,offset,text\n0,7.5,She sat in the café\n7.5,20.9,He was late\n"
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")
SAVED = {
    "clean": CLEAN.encode(),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16 tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old mac": CLEAN.replace("\n", "\r").encode(),
    "decimal commas": SEMICOLONS.encode(),
    "excel hint": f"sep=;\n{SEMICOLONS}".encode(),
    "title": f"Segments of the story,,\n,,\n{CLEAN}".encode(),
    "empty rows and columns": CLEAN.replace("\n", ",,\n\n").encode(),
    "typed": CLEAN.replace(",", " , ").replace("onset", "Onset").encode(),
}


def table_of(folder, text, **options):
    (folder / "table.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_table(folder / "table.csv", **options)


def assert_clean(table):
    assert table.numbers(table.require("onset")).tolist() == [0, 7.5]
    assert table.numbers(table.require("offset")).tolist() == [7.5, 20.9]
    assert table.text(table.require("text")) == ["She sat in the café", "He was late"]


@pytest.mark.parametrize("form", SAVED)
def test_every_way_of_saving_gives_the_clean_table(tmp_path, form):
    assert_clean(table_of(tmp_path, SAVED[form]))


def test_workbook(tmp_path):
    pd.read_csv(io.StringIO(CLEAN)).to_excel(tmp_path / "table.xlsx", index=False)
    assert_clean(read_table(tmp_path / "table.xlsx"))


@given(
    texts=st.lists(st.text('ab ,;"\n', max_size=12), min_size=2, max_size=6),
    delimiter=st.sampled_from(",;\t"),
)
@example(texts=[",\n,", ",\n,"], delimiter=";")
def test_properly_quoted_text_survives(tmp_path_factory, texts, delimiter):
    written = io.StringIO()
    rows = [[str(number), "label", f"x{text}x"] for number, text in enumerate(texts)]
    csv.writer(written, delimiter=delimiter).writerows([["id", "label", "text"], *rows])
    assert table_of(tmp_path_factory.getbasetemp(), written.getvalue()).rows == rows


def test_dialogue_in_unescaped_tsv_keeps_its_rows(tmp_path):
    table = table_of(tmp_path, 'onset\ttext\n0\t"Hello there,\n1\tmy friend."\n2\t"No," he said\n')
    assert table.text(1) == ['"Hello there,', 'my friend."', '"No," he said']


def test_two_header_rows_are_named_or_merged(tmp_path):
    text = "onset,belief,,emotion,\n,A,B,A,B\n0,1,2,3,4\n1,2,3,4,5\n"
    with pytest.raises(InputError, match="two header rows, lines 1 and 2"):
        table_of(tmp_path, text)
    names = table_of(tmp_path, text, header_rows=2).names
    assert names == ["onset", "belief A", "belief B", "emotion A", "emotion B"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\n1,2\n3,4\n5,6,7\n", "line 4 has 3 cells"),
        ('a,b\n1,2\n3,"open\n4,5\n', "line 3: a quotation mark"),
        ("a,b\n1,2\n3,about 4\n", "line 3, column 'b': 'about 4' is not a number"),
        ("a,b\n1,2\n3,\n4,5\n", "line 3, column 'b' is empty"),
        ("a;b\n1;1,250\n2;900\n", "decimals or thousands"),
        ("a;b\n1;1.250\n2;9,5\n", "decimals or thousands"),
        ("a,b,B\n1,2,3\n", "several columns named 'b'"),
        ("a,b\n", "no rows of data"),
        ("", "no rows of data"),
    ],
)
def test_faults_are_located(tmp_path, text, message):
    def read():
        table = table_of(tmp_path, text)
        return table.numbers(table.require("b"))

    with pytest.raises(InputError, match=message):
        read()


def test_missing_files_say_what_to_do(tmp_path):
    (tmp_path / "scan.nii").symlink_to(".git/annex/objects/absent")
    with pytest.raises(InputError, match="datalad get"):
        read_text(tmp_path / "scan.nii")
    with pytest.raises(InputError, match=r"Did you mean 'scan\.nii'"):
        read_text(tmp_path / "scna.nii")


def test_windows_paths(tmp_path):
    assert resolve_path(r"bold\sub-01.nii", tmp_path) == tmp_path / "bold" / "sub-01.nii"


@pytest.mark.parametrize("text", ["×", "−1,2", "2×3 −", "“é”", "charset=cp1252 é"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_short_texts_keep_their_signs(tmp_path, text, encoding):
    content = text.encode(encoding, errors="ignore")
    (tmp_path / "a.txt").write_bytes(content)
    assert read_text(tmp_path / "a.txt") == content.decode(encoding)
