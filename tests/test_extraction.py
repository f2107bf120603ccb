"""`bench extract` and `bench.extract` on whole collections."""

import csv
import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from helpers import (
    ROOT,
    TEXT,
    demo_records,
    phrases_of,
    read_lines,
    start,
    wait_for,
    write_lines,
    write_system,
)
from hypothesis import given
from hypothesis import strategies as st
from test_docs import blocks

import bench
from bench.io.spreadsheets import guard, unguard

DEMO = ROOT / "datasets/demo/test.jsonl"
WORDS = """
threaded = {threaded}
def extract(self, doc, k):
    with open("seen", "a") as seen: print(doc.id, file=seen)
    if doc.body == "fail": raise KeyError("no")
    if doc.body == "crash": os._exit(3)
    if doc.body == "hang": time.sleep(600)
    if doc.body == "down" and os.path.exists("down"): raise bench.UnavailableError("the server is down")
    while doc.body == "wait" and os.path.exists("wait"): time.sleep(0.01)
    return doc.body.split()
"""


def words(*, apart):
    """A system whose phrases are a text's words. A threaded one stays in the command's process."""
    return write_system(WORDS.format(threaded=not apart))


def documents(*texts):
    return write_lines("d.jsonl", [{"id": number, "text": text} for number, text in enumerate(texts)])


def printed(done):
    return [json.loads(line) for line in done.out.splitlines()]


def seen():
    return Path("seen").read_text().split() if Path("seen").exists() else []


def test_a_bad_row_has_an_error_and_the_rest_go_on(cli):
    Path("d.csv").write_text('id,title,text\na,,\nb,,kelp\nc,x,y,z\nd,,fail\ne,,"open\nf,,reef\n')
    Path("broken.xlsx").write_text("no workbook")
    done = cli(f"extract --system {words(apart=False)} --json d.csv broken.xlsx", status=1)
    assert [(row["id"], row["keyphrases"], row.get("error", "")[:13]) for row in printed(done)] == [
        ("a", [], "d.csv, line 2"),
        ("b", ["kelp"], ""),
        ("c", [], "d.csv, line 4"),
        ("d", [], "KeyError: 'no"),
        ("4", [], "d.csv, line 6"),
        ("f", ["reef"], ""),
        ("broken.xlsx", [], "broken.xlsx i"),
    ]
    assert "5 of 7 documents failed" in done.err


def test_a_failure_within_a_batch_costs_one_document():
    class Batched(bench.System):
        threaded = True

        def extract(self, doc, k):
            raise AssertionError

        def extract_batch(self, docs, k):
            return [[str(1 / int(doc.body))] for doc in docs]

    rows = list(bench.extract([bench.Document(body=number) for number in "102"], Batched))
    assert [(row.id, len(row.phrases), bool(row.error)) for row in rows] == [
        ("0", 1, False),
        ("1", 0, True),
        ("2", 1, False),
    ]


def test_a_class_that_cannot_be_sent_to_a_worker_runs_here():
    class Locked(bench.System):
        lock = threading.Lock()

        def extract(self, doc, k):
            return [doc.body]

    rows = bench.extract([bench.Document(body=word) for word in "ab"], Locked, jobs=2)
    assert [row.phrases[0].text for row in rows] == ["a", "b"]


@pytest.mark.parametrize(
    ("content", "ids"),
    [
        ("PT\tTI\tAB\tUT\nJ\tKelp\tIt grows.\tWOS:1\n", ["WOS:1"]),
        ("id,text\na,It grows.\n", ["a"]),
        ("Send us, by Monday, your name, address, title, abstract, and so on\nThanks.", ["a.txt"]),
    ],
)
def test_a_file_called_txt_may_be_a_table(content, ids):
    Path("a.txt").write_text(content)
    assert [row.id for row in bench.extract("a.txt", "singlerank")] == ids


def test_a_crash_or_a_hang_in_a_worker_costs_one_document(cli):
    texts = [f"w{number}" for number in range(60)]
    texts[30], texts[50] = "crash", "hang"
    rows = printed(
        cli(f"extract --system {words(apart=True)} --json --jobs 2 --timeout 1", documents(*texts), status=1)
    )
    assert [row["keyphrases"] for row in rows] == [[] if t in ("crash", "hang") else [t] for t in texts]
    assert "exit code 3" in rows[30]["error"]
    assert "TimeoutError" in rows[50]["error"]


@pytest.mark.parametrize("suffix", ["csv", "jsonl"])
def test_the_output_scores_as_a_run_does(cli, suffix):
    cli(f"extract --system singlerank --out p.{suffix}", DEMO)
    (cell,) = bench.run("singlerank", "demo", reports=None, metrics="F1@5,F1@10")
    assert bench.score(f"p.{suffix}", "demo", metrics="F1@5,F1@10").scores == cell.scores


def test_a_folder_its_archive_and_its_files_are_read_as_a_run_reads_them(cli):
    Path("set").mkdir()
    for name, content in {"a": "Storm Hits Harbour Town\nBig waves damaged the pier.", "b": TEXT}.items():
        Path(f"set/{name}.txt").write_text(content)
        Path(f"set/{name}.key").write_text("big waves\nblade erosion")
    Path("set/notes.pdf").write_text("")
    (cell,) = bench.run("singlerank", "set", reports=None)
    for given_paths in ("set", shutil.make_archive("set", "zip", ".", "set"), "set/a.txt set/b.txt"):
        done = cli(f"extract --system singlerank --json {given_paths}")
        assert [row["keyphrases"] for row in printed(done)] == phrases_of(cell)
        assert ("notes.pdf" in done.err) == (" " not in given_paths)
        Path("p.jsonl").write_text(done.out)
        assert bench.score("p.jsonl", "set").scores["F1@10"] == cell.scores["F1@10"]


def test_offsets_count_in_the_users_own_text():
    title, body = " The <b>Tidal</b> zone", "  Cafe\u0301 &amp; photo\xadvoltaic pan-\nels"
    with Path("d.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["title", "abstract"], [title, body]])
    whole = f"\n{title}\n\n{body}"
    Path("a.txt").write_text(whole)
    system = write_system(
        "threaded = True\ndef extract(self, doc, k): return ['zone', 'café', 'photovoltaic panels', 'x']"
    )
    table, file = bench.extract(["d.csv", "a.txt"], system)
    expected = ["zone", "Cafe\u0301", "photo\xadvoltaic pan-\nels"]
    assert [{"title": title, "text": body}[p.field][p.start : p.end] for p in table.phrases[:3]] == expected
    assert [whole[p.start : p.end] for p in file.phrases[:3]] == expected
    assert table.phrases[3][2:] == (None, None, None)


def test_output_is_safe_for_terminals_parsers_and_spreadsheets(cli):
    write_lines("d.jsonl", [{"id": "=\x1b[31m\x9b", "text": "Café", "keywords": ["@café"]}])
    system = write_system("def extract(self, doc, k): return [bench.Keyphrase('@café', float('nan'))]")
    plain, as_json = (cli(f"extract --system {system} d.jsonl {flag}").out for flag in ("", "--json"))
    assert (plain + as_json).replace("\n", "").isprintable()
    assert "@café" in as_json
    assert json.loads(as_json, parse_constant=pytest.fail)["scores"] == [None]
    assert json.loads(as_json)["id"] == "=\x1b[31m\x9b"
    cli(f"extract --system {system} d.jsonl --out p.csv")
    (row,) = csv.DictReader(Path("p.csv").read_text().splitlines())
    assert (row["id"][:2], row["rank"], row["keyphrase"], row["score"]) == ("'=", "1", "'@café", "")
    assert bench.score("p.csv", "d.jsonl", gold="all").scores["F1@M"] == 1


@given(st.text("'=+-@\t a"))
def test_a_guarded_cell_is_no_formula_and_is_read_back(cell):
    assert not guard(cell).lstrip().startswith(tuple("=+-@"))
    assert unguard(guard(cell)) == cell


def test_what_a_system_prints_stays_off_standard_output():
    system = write_system("def extract(self, doc, k):\n    print('a'); os.write(1, b'b'); return ['café']")
    command = [sys.executable, "-m", "bench", "extract", "--system", system, "--json", "-"]
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    done = subprocess.run(command, input=b"Kelp", capture_output=True, check=True, env=environment)
    assert json.loads(done.stdout)["keyphrases"] == ["café"]


def test_tfidf_learns_from_the_collection_however_it_comes(cli, monkeypatch):
    system = bench.load_system("tfidf")
    texts = [example.document for example in bench.load_dataset("demo")]
    system.fit_text(texts)
    expected = [[phrase.text for phrase in system.extract(text)] for text in texts]

    def found(arguments, **options):
        return [
            row["keyphrases"] for row in printed(cli(f"extract --system tfidf --json {arguments}", **options))
        ]

    assert found("-", stdin=DEMO.read_text()) == expected
    assert found(f"- --learn-from {DEMO}", stdin=json.dumps(demo_records("test")[0])) == expected[:1]
    monkeypatch.setattr("bench.extraction.collection._WORTH_WORKERS", 0)
    assert found(f"{DEMO} --jobs 2") == expected
    assert "--learn-from" in cli(f"extract --system yake --learn-from {DEMO} {DEMO}", status=2).err


def test_a_users_trained_system_works_in_workers(cli):
    body = """
    def fit(self, training): self.word = str(len(training.labelled))
    def extract(self, doc, k): return [self.word, str(os.getpid())]
    def save_state(self, folder): (folder / "word").write_text(self.word)
    def load_state(self, folder): self.word = (folder / "word").read_text()
    """
    rows = printed(cli(f"extract --system {write_system(body)} --trained-on demo --jobs 2 --json", DEMO))
    assert {row["keyphrases"][0] for row in rows} == {"56"}
    assert len({row["keyphrases"][1] for row in rows} - {str(os.getpid())}) == 2


def test_a_stream_is_read_no_further_ahead_than_a_batch():
    taken = []

    def endless():
        while True:
            taken.append(None)
            yield bench.Document(body="Kelp forests regrow.")

    for number, _ in zip(range(500), bench.extract(endless(), "singlerank", jobs=1), strict=False):
        assert len(taken) <= number + 128


def test_a_killed_command_resumes_and_leaves_no_worker(cli):
    texts = [f"w{number}" for number in range(40)]
    texts[30] = "wait"
    command = f"extract --system {words(apart=True)} {documents(*texts)} --jobs 2 --out p.csv"
    Path("wait").touch()
    with start(command) as process:
        wait_for(lambda: "30" in seen() and Path("p.csv").exists() and "w9" in Path("p.csv").read_text())
        assert "is writing" in cli(command, status=2).err
        workers = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(signal.SIGKILL)

    def ended(worker):
        with suppress(psutil.NoSuchProcess):
            return worker.status() == psutil.STATUS_ZOMBIE
        return True

    wait_for(lambda: all(map(ended, workers)))
    with Path("p.csv").open("a") as file:
        file.write("half a ro")
    for name in ("wait", "seen"):
        Path(name).unlink()
    assert "Resuming" in cli(command).err
    assert "0" not in seen()
    assert [row["keyphrase"] for row in csv.DictReader(Path("p.csv").read_text().splitlines())] == texts
    assert not Path("p.csv.unfinished").exists()


@pytest.mark.parametrize("change", ["nothing", "k", "code", "input", "output"])
def test_a_resume_never_mixes(cli, change):
    texts = ["a b", "fail", "c d", "down"]
    command = f"extract --system {words(apart=False)} - --out p.jsonl"
    Path("down").touch()
    assert "server is down" in cli(command, stdin=documents(*texts).read_text(), status=1).err
    for name in ("down", "seen"):
        Path(name).unlink()
    if change == "k":
        command += " -k 1"
    elif change == "code":
        Path("mine.py").write_text(Path("mine.py").read_text() + "# Edited.\n")
    elif change == "input":
        texts[0] = "e f"
    elif change == "output":
        Path("p.jsonl").write_text(Path("p.jsonl").read_text().replace('"b"', '"x"'))
    done = cli(command, stdin=documents(*texts).read_text(), status=1)
    assert ("0" in seen(), "again" in done.err) == (change != "nothing",) * 2
    assert "1 of 4 documents failed" in done.err
    expected = [[] if text == "fail" else text.split()[: 1 if change == "k" else 2] for text in texts]
    assert [row["keyphrases"] for row in read_lines("p.jsonl")] == expected


def test_out_replaces_only_its_own_output(cli):
    command = f"extract --system {words(apart=False)}"
    before = documents("kelp").read_text()
    assert "one of the inputs" in cli(f"{command} d.jsonl --out d.jsonl --force", status=2).err
    Path("mine.csv").write_text("my,notes\n")
    assert "--force" in cli(f"{command} d.jsonl --out mine.csv", status=2).err
    assert (Path("d.jsonl").read_text(), Path("mine.csv").read_text()) == (before, "my,notes\n")
    cli(f"{command} d.jsonl --out mine.csv --force")
    first = Path("mine.csv").read_text()
    assert "Replacing" in cli(f"{command} . --members *.csv --members *.jsonl --out mine.csv").err
    cli("extract --system kea d.jsonl --out mine.csv", status=2)
    assert Path("mine.csv").read_text() == first


def test_the_default_system_is_the_one_in_its_group(cli, monkeypatch):
    documents(TEXT)
    groups = {"default": ["singlerank"], "classical": ["kea", "singlerank", "yake"]}
    monkeypatch.setattr("bench.core.registry.groups", lambda: groups)
    assert cli("extract d.jsonl").out == cli("extract d.jsonl --system singlerank").out

    def lacking(self):
        raise bench.UnavailableError("its model could not be downloaded")

    monkeypatch.setattr(type(bench.load_system("singlerank")), "require", lacking)
    message = cli("extract d.jsonl", status=1).err
    assert "singlerank, cannot run: its model could not be downloaded" in message
    assert "--system yake" in message


def test_the_manuals_examples(cli, capsys):
    for name, language, content in blocks("extracting.md"):
        if name:
            Path(name).write_text(content)
        elif language == "sh":
            assert all(cli("", *shlex.split(line)[1:]) for line in content.splitlines())
        else:
            exec(content, {})
    assert "tide [(" in capsys.readouterr().out
    assert [row["id"] for row in read_lines("phrases.jsonl")] == ["kelp", "tide"]
