import pytest

from pftools import InputError
from pftools.inputs.participants import Participant, read_participants


def read(folder, rows, groups=(), header="participant_id,group,path,onset"):
    (folder / "participants.csv").write_text(f"{header}\n{rows}\n", encoding="utf-8-sig")
    return read_participants(folder / "participants.csv", groups)


def test_ids_stay_text_and_groups_take_the_studys_spelling(tmp_path):
    assert read(tmp_path, "02,Affair ,b.nii,n/a\n01,affair,a.nii,19.5", ["affair"]) == [
        Participant("01", "affair", tmp_path / "a.nii", 19.5),
        Participant("02", "affair", tmp_path / "b.nii", None),
    ]


def test_the_commonest_spelling_names_a_group(tmp_path):
    participants = read(tmp_path, "1,NO,a.nii,\n2,no,b.nii,\n3,no,c.nii,")
    assert {participant.group for participant in participants} == {"no"}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("01,a,a.nii,0\nsub-01,a,b.nii,0", "'01' on line 2, 'sub-01' on line 3"),
        ("01,a,a.nii,0\n02,a,./a.nii,0", "one scan more than once"),
        ('01,"n/a,affair",a.nii,0', "line 2: 'n/a,affair' is not one group"),
        ("01,a,a.nii,0\n02,,b.nii,0", "line 3, column 'group' is empty"),
    ],
)
def test_refusals(tmp_path, rows, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, rows)


def test_mistyped_columns_are_not_ignored(tmp_path):
    with pytest.raises(InputError, match=r"(?s)Did you mean 'gruop'.*'onset \(s\)' would be"):
        read(tmp_path, "01,a,a.nii,3", header="participant_id,gruop,path,onset (s)")
