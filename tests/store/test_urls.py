"""Every reader gives for a URL what it gives for a path."""

import gzip
import hashlib
import threading
import uuid
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import fsspec
import numpy as np
import pytest

from pftools import InputError
from pftools.errors import Unreachable
from pftools.inputs import copies
from pftools.inputs.corpora import CorpusReader
from pftools.inputs.files import read_text, resolve_path
from pftools.inputs.locations import as_path
from pftools.inputs.scans import read_scan
from pftools.store.provenance import input_checksums
from pftools.store.stages import Cache
from pftools_flows.perspective.study.discovery import template_from
from pftools_flows.perspective.study.planning import plan_study
from pftools_flows.study import kind_of, load_study
from tests.encoding.conftest import lebel, plan  # noqa: F401
from tests.inputs.made_up import read_whole, survey, write
from tests.inputs.test_formats import scan_file  # noqa: F401
from tests.study.conftest import study_file  # noqa: F401
from tests.study.test_bids import root  # noqa: F401


@pytest.fixture
def uploaded(tmp_path, tmp_path_factory, monkeypatch):
    """Copies the test's folder to a file system in memory, and gives its URL."""
    monkeypatch.setenv("PFTOOLS_COPIES", str(tmp_path_factory.mktemp("copies")))

    def upload():
        url = f"memory://{uuid.uuid4().hex}"
        fsspec.filesystem("memory").put(f"{tmp_path}/", url, recursive=True)
        return as_path(url)

    return upload


def copied():
    return [path.name for path in copies.copies_folder().glob("kept/*/*")]


def test_scans_are_surveyed_without_a_copy_and_read_alike(scan_file, uploaded):  # noqa: F811
    local, remote = survey(scan_file, tr=1.5), survey(uploaded() / scan_file.name, tr=1.5)
    assert copied() == ["a.npy"] * (scan_file.suffix == ".npy")
    np.testing.assert_array_equal(read_whole(remote), read_whole(local))


def test_a_bids_dataset(root, uploaded):  # noqa: F811
    study = "kind: perspective\noutput: out\nstory: {words: words.csv}\nmodels: {components: 4}\n"
    bold = "bold: {bids: ./ds/../ds, confounds: trans_*, lag: auto, exclude: [nobody.txt]}"
    write(root.parent / "nobody.txt", "")
    file = write(root.parent / "study.yaml", study + bold)
    url = uploaded()
    plans = [plan_study(load_study(str(each))) for each in (file, url / file.name)]
    local, remote = ([read_scan(s, p.space, p.time) for s in p.scans] for p in plans)
    np.testing.assert_array_equal(remote, local)
    assert plans[1].study.model_dump(mode="json")["cache"] == f"{url}/out/cache"
    drafted = template_from(url / "ds", file).replace(f"'{url}/ds'", "ds")
    assert drafted == template_from(root, file)


def test_a_lebel_dataset(lebel, plan, uploaded):  # noqa: F811
    local = plan().subjects[0]
    study = load_study(str(uploaded() / "study.yaml"))
    remote = kind_of(study.kind).load("plan")(study).subjects[0]
    assert not copied()
    for one, other in zip(local.recordings, remote.recordings, strict=True):
        np.testing.assert_array_equal(list(one.read_runs()), list(other.read_runs()))
        assert one.story.words.equals(other.story.words)


def test_a_corpus_of_folders(tmp_path, uploaded):
    for name in ("yes/1", "yes/deep/2", "yes/.hidden", "no/3"):
        write(tmp_path / name, name)
    assert list(CorpusReader().read([uploaded()], ["yes"], ["no"])["text"]) == [
        "no/3",
        "yes/1",
        "yes/deep/2",
    ]


def test_a_run_knows_the_checksum_of_every_file_that_it_read(study_file, tmp_path):  # noqa: F811
    expected = {
        str(file): f"sha256:{hashlib.sha256(file.read_bytes()).hexdigest()}"
        for file in tmp_path.iterdir()
    }
    del expected[str(tmp_path / "ratings.tsv")]  # which the study does not name
    study = plan_study(load_study(study_file)).study
    assert input_checksums(Cache(study.cache), study.files_read) == expected


@pytest.mark.parametrize(
    "url",
    [
        "s3://KEY:hunter2@bucket/results",
        "s3://KEY:hunter2/with+slash@bucket/results",
        "https://hunter2@example.org/results",
        "https://example.org/results?X-Amz-Signature=hunter2",
        "sftp://me:hunter2@example.org/results",
    ],
)
@pytest.mark.parametrize("line", ["output: {}", "output: [{}", "output: o\nmodels: {{base: '{}'}}"])
def test_credentials_in_a_url_are_refused_and_not_repeated(tmp_path, url, line):
    with pytest.raises(InputError, match=r"holds a password|not valid YAML") as refused:
        load_study(write(tmp_path / "study.yaml", f"kind: perspective\n{line.format(url)}"))
    assert "hunter2" not in str(refused.value)


def test_a_web_server_that_is_away_is_not_a_missing_file(tmp_path):
    write(tmp_path / "a.tsv", "text")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        folder = as_path(f"http://127.0.0.1:{server.server_port}/")
        assert read_text(resolve_path("a.tsv", folder)) == "text"
        with pytest.raises(InputError, match="does not exist"):
            read_text(folder / "b.tsv")
        server.shutdown()
    with pytest.raises(Unreachable):
        read_text(folder / "a.tsv")


def test_paths_beside_a_url(tmp_path):
    folder = as_path("memory://study/a")
    assert resolve_path("..\\b", folder) == as_path("memory://study/b")
    assert resolve_path(str(tmp_path), folder) == resolve_path(f"file://{tmp_path}", folder)
    with pytest.raises(InputError, match="cannot be opened"):
        resolve_path("s4://bucket/a", folder)


def test_gzipped_text_is_limited_by_its_unpacked_size(tmp_path):
    (file := tmp_path / "a.tsv.gz").write_bytes(gzip.compress(b"a" * 1000))
    assert read_text(file) == "a" * 1000
    with pytest.raises(InputError, match="limit"):
        read_text(file, 999)
