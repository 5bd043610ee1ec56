import functools
import hashlib
import http.server
import io
import json
import subprocess
import sys
import tarfile
import threading

import pandas as pd
import pytest

from hlv.config import settings
from hlv.core.errors import InputError
from hlv.jobs.train.job import Job
from hlv.reading.sets.download import Source

CONTENT = b"a,b\n1,2\n"
FILES = {"votes.csv": hashlib.sha256(CONTENT).hexdigest()}


@pytest.fixture
def server(tmp_path, monkeypatch):
    """A folder, and the loopback address that serves it."""
    (served := tmp_path / "served").mkdir()
    monkeypatch.setenv("HLV_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=served)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as running:
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield served, f"http://127.0.0.1:{running.server_port}/"
        running.shutdown()


def test_a_download_happens_once_and_a_later_change_is_noticed(server):
    served, url = server
    (served / "votes.csv").write_bytes(CONTENT)
    folder = Source("set", url, FILES).locate(None)
    (served / "votes.csv").unlink()
    assert (Source("set", url, FILES).locate(None) / "votes.csv").read_bytes() == CONTENT
    (folder / "votes.csv").write_bytes(b"edited")
    with pytest.raises(InputError, match="checksum differs"):
        Source("set", url, FILES).locate(None)


def test_several_processes_download_a_file_once(server, tmp_path):
    served, url = server
    (served / "votes.csv").write_bytes(CONTENT)
    program = f"from hlv.reading.sets.download import Source; Source('set', {url!r}, {FILES}).locate(None)"
    started = [subprocess.Popen([sys.executable, "-c", program], stderr=subprocess.PIPE) for _ in range(3)]
    assert sum(b"Downloading" in process.communicate()[1] for process in started) == 1
    assert [process.returncode for process in started] == [0, 0, 0]
    assert [path.read_bytes() for path in (tmp_path / "data" / "set").iterdir()] == [CONTENT]


def test_an_archive_gives_up_its_files_and_writes_nowhere_else(server, tmp_path):
    served, url = server
    with tarfile.open(served / "set.tgz", "w:gz") as archive:
        for name in ("../../escaped.txt", "../inner/votes.csv"):
            member = tarfile.TarInfo(name)
            member.size = len(CONTENT)
            archive.addfile(member, io.BytesIO(CONTENT))
    folder = Source("set", url + "set.tgz", FILES).locate(None)
    assert [path for path in tmp_path.rglob("*") if path.suffix in (".csv", ".txt")] == [folder / "votes.csv"]


@pytest.mark.parametrize("content", [None, CONTENT[:-2]])
def test_a_failed_or_truncated_download_leaves_nothing_and_says_what_to_put_where(server, tmp_path, content):
    served, url = server
    if content:
        (served / "votes.csv").write_bytes(content)
    with pytest.raises(InputError, match=f"fetch votes.csv .* in {tmp_path / 'data' / 'set'}"):
        Source("set", url, FILES).locate(None)
    assert not list((tmp_path / "data" / "set").iterdir())


def run_of(tmp_path, *words):
    return Job.prepare(settings.compose([*words, f"out={tmp_path}", "logger=none"])).run()


@pytest.mark.parametrize(
    ("data", "dev", "test", "micro_f1", "prior"),
    [
        ("hs_brexit", 2.715, 2.715, 0.893, 0.388),
        ("armis", 8.232, 8.908, 0.572, 0.684),
        ("convabuse", 3.382, 3.484, 0.821, 0.453),
        ("md_agreement", 7.737, 7.385, 0.667, 0.653),
    ],
)
def test_the_lewidi_2023_baselines_have_their_published_scores(
    data_dir, tmp_path, data, dev, test, micro_f1, prior
):
    scores = run_of(tmp_path, f"data={data}", "method=majority").scores
    found = [scores[name] for name in ("dev/cross_entropy", "test/cross_entropy", "test/micro_f1")]
    assert found == pytest.approx([dev, test, micro_f1], abs=1e-3)
    assert run_of(tmp_path, f"data={data}", "method=prior").scores["test/cross_entropy"] == pytest.approx(
        prior, abs=1e-3
    )


@pytest.mark.parametrize(
    ("data", "score", "expected"),
    [
        ("multipico", "manhattan", 0.517),
        ("csc", "wasserstein", 1.17),
        ("paraphrase", "wasserstein", 3.231),
        ("varierr", "manhattan", 0.595),
    ],
)
def test_the_lewidi_2025_prior_has_its_known_score_and_a_line_per_item(
    data_dir, tmp_path, data, score, expected
):
    run = run_of(tmp_path, f"data={data}", "method=prior")
    assert run.scores[f"test/{score}"] == pytest.approx(expected, abs=5e-3)
    [path] = run.folder.glob("*_test_pe.tsv")
    title = path.name.partition("_")[0]
    published = json.loads((data_dir / "lewidi-2025" / title / f"{title}_test.json").read_text())
    lines = dict(line.split("\t") for line in path.read_text().splitlines())
    assert list(lines) == list(published)
    for id_, labels in lines.items():
        listed = json.loads(labels)
        assert len(listed[0] if data == "varierr" else listed) == len(published[id_]["annotations"])


def test_the_seed_of_ties_is_part_of_the_data_even_with_published_labels(data_dir):
    hashes = {
        settings.build(settings.compose(["data=hs_brexit", f"data.seed={s}"]), "data").corpus.hash
        for s in (0, 1)
    }
    assert len(hashes) == 2


def test_the_official_results_file_is_in_the_order_of_the_test_file(data_dir, tmp_path):
    run = run_of(tmp_path, "data=hs_brexit", "method=svm")
    results = pd.read_csv(run.folder / "HS-Brexit_results.tsv", sep="\t", names=["hard", "p0", "p1"])
    published = json.loads((data_dir / "lewidi-2023/HS-Brexit_dataset/HS-Brexit_test.json").read_text())
    stored = pd.read_parquet(run.folder / "predictions/test.parquet").set_index("id").loc[list(published)]
    assert results["p1"].tolist() == pytest.approx(stored["pred:1"].tolist())
    assert (results["hard"] == (results["p1"] > 0.5)).all()
    assert run.scores["test/cross_entropy"] < 0.388  # the prior's


def test_convabuse_has_the_last_turn_optional_context_and_seven_types(data_dir):
    record = json.loads((data_dir / "lewidi-2023/ConvAbuse_dataset/ConvAbuse_test.json").read_text())["4"]
    turns = json.loads(record["text"])
    plain, typed = (
        settings.build(settings.compose(words.split()), "data").corpus.splits["test"]
        for words in ("data=convabuse", "data=convabuse_types data.context=true")
    )
    item = plain.ids.index("4")
    assert plain.texts.rows()[item] == (turns["user"],)
    assert typed.texts.second[item].endswith(turns["agent"])
    marks = [record["other_info"]["other_annotations"][name].split(",") for name in typed.labels.classes]
    assert typed.gold[item].tolist() == [row.count("1") / len(row) for row in marks]
