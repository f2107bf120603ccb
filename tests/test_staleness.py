"""A cell is reused only while all that its system read is unchanged."""

import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from helpers import TITLE_WORDS, demo_records, phrases_of, stored_bytes, write_system

import bench
from bench.results.store import Store


def run(system, **options):
    (result,) = bench.run(system, "demo", limit=1, reports=None, **options)
    assert result.status == "ok", result.reason
    return phrases_of(result)[0][0], result.reused


def write_file(word):
    Path("data/word.txt").write_text(word)


def write_module(word):
    Path("src/core.py").write_text(f"WORD = {word!r}")


def write_name(word):
    shutil.rmtree("data")
    Path("data", word).mkdir(parents=True)


def write_database(word):
    Path("data/words.db").unlink(missing_ok=True)
    with closing(sqlite3.connect("data/words.db")) as database, database:
        database.execute("create table words as select ? as word", [word])


def write_marker(word):
    Path("data/reef").touch() if word == "reef" else Path("data/reef").unlink(missing_ok=True)


NATIVE = """
def native(path):
    import ctypes
    libc, buffer = ctypes.CDLL(None), ctypes.create_string_buffer(99)
    libc.read(libc.open(os.fsencode(path), 0), buffer, 99)
    return buffer.value.decode()
"""
FILES = "class Files(bench.Settings):\n    files: list[pathlib.Path] = [pathlib.Path('data/word.txt')]"


@pytest.mark.parametrize(
    ("write", "header", "word"),
    [
        (write_file, "", "open('da' + 'ta/%s.txt' % 'word'.lower()).read()"),
        (write_file, "WORD = pathlib.Path('data', 'word.txt').absolute().read_text()", "WORD"),
        (write_file, NATIVE, "native(pathlib.Path('data') / 'word.txt')"),
        (write_file, NATIVE, "native('data' + os.sep + 'WORD.TXT'.lower())"),
        (write_file, FILES, "self.settings.files[0].read_text()"),
        (write_module, "import sys; sys.path.insert(0, os.path.abspath('src')); import core", "core.WORD"),
        (write_module, "import runpy", "runpy.run_path('src/core.py')['WORD']"),
        (write_name, "", "os.listdir('data')[0]"),
        (write_name, "", "next(pathlib.Path('data').glob('[kr]*')).name"),
        (write_marker, "", "'reef' if os.path.exists('data/' + 'REEF'.lower()) else 'kelp'"),
        (
            write_database,
            "import sqlite3",
            "sqlite3.connect('data/words.db').execute('select * from words').fetchone()[0]",
        ),
    ],
    ids=[
        "opened",
        "at import",
        "compiled code",
        "named folder",
        "paths",
        "src",
        "run",
        "listing",
        "glob",
        "marker",
        "sqlite",
    ],
)
def test_a_changed_input_is_computed_again_and_undoing_the_change_is_free(write, header, word, tmp_path):
    for folder in ("data", "src", "exp"):
        Path(folder).mkdir()
    body = f"def extract(self, doc, k): return [{word}]" + ("\nsettings = Files()" if header == FILES else "")
    system, seen = write_system(body, path="exp/mine.py", header=header), []
    for content in ("kelp", "reef", "kelp"):
        write(content)
        seen.append(run(system))
    assert seen == [("kelp", False), ("reef", False), ("kelp", True)]
    assert [phrases_of(result)[0] for result in bench.report(reports=None)] == [["kelp"]]
    assert str(tmp_path).encode() not in stored_bytes("results")


def test_variables_and_packages_are_inputs_but_secrets_and_the_systems_own_log_are_not(monkeypatch):
    body = """
    def extract(self, doc, k):
        import tabulate
        print(os.environ["MY_API_KEY"], file=open("calls.log", "a"))
        return [os.getenv("WORD", "kelp")]
    """
    system = write_system(body)
    monkeypatch.setenv("MY_API_KEY", "first")
    assert run(system) == ("kelp", False)
    monkeypatch.setenv("MY_API_KEY", "second")
    assert run(system) == ("kelp", True)
    assert Store("results/local").cells()[0].inputs.keys() == {"package:tabulate", "variable:WORD"}
    monkeypatch.setenv("WORD", "reef")
    assert run(system) == ("reef", False)
    monkeypatch.setattr("importlib.metadata.version", lambda name: "99")
    assert bench.plan(system, "demo", limit=1).cells[0].plan == "extract"


def test_results_are_reused_in_a_copy_of_the_project_but_not_for_a_file_that_it_cannot_find(
    monkeypatch, tmp_path
):
    Path("project").mkdir()
    Path("project/word.txt").write_text("kelp")
    Path("far.txt").write_text("reef")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.chdir("project")
    near = write_system(
        "def extract(self, doc, k): return [pathlib.Path(__file__).with_name('word.txt').read_text()]"
    )
    far = write_system(
        f"def extract(self, doc, k): return [open({str(tmp_path / 'far.txt')!r}).read()]", "Far", "far.py"
    )
    assert [run(near), run(far), run(far)] == [("kelp", False), ("reef", False), ("reef", True)]
    assert str(tmp_path).encode() not in stored_bytes("results")
    monkeypatch.chdir(shutil.copytree(".", tmp_path / "copy"))
    monkeypatch.setenv("BENCH_CACHE_DIR", "new")
    assert [run(near), run(far)] == [("kelp", True), ("reef", False)]


def test_a_cached_model_is_trained_again_when_a_file_that_fit_read_has_changed():
    body = """
    def fit(self, training):
        print(file=open("fits.log", "a"))
        self.word = open("WORD.txt".lower()).read()
    def extract(self, doc, k): return [self.word]
    def save_state(self, folder): (folder / "w").write_text(self.word)
    def load_state(self, folder): self.word = (folder / "w").read_text()
    """
    system = write_system(body)
    Path("word.txt").write_text("kelp")
    assert [run(system), run(system, k=3)] == [("kelp", False)] * 2
    assert len(Path("fits.log").read_text()) == 1
    Path("word.txt").write_text("reef")
    assert run(system, k=3) == ("reef", False)
    assert bench.load_system(system, trained_on="demo").extract("text")[0].text == "reef"
    assert len(Path("fits.log").read_text()) == 2
    assert run(system, k=3, force=True) == ("reef", False)
    assert len(Path("fits.log").read_text()) == 3


@pytest.mark.parametrize("how", ["network", "program", "own cache"])
def test_what_cannot_be_checked_is_computed_again_unless_the_system_declares_a_version(how, server, cli):
    server.answers["/"] = [(200, b"kelp", {})]
    word = {
        "network": f"httpx.get({server.url!r}, trust_env=False).text",
        "program": "subprocess.getoutput('echo kelp')",
        "own cache": "[open('kept').read(), open('kept', 'w').write('kelp')][0]",
    }[how]
    Path("kept").write_text("kelp")
    body = f"def extract(self, doc, k): return [{word}]"
    system = write_system(body, header="import subprocess, httpx")
    assert "version = 1" in cli(f"run --systems {system} --datasets demo --limit 1 --no-reports").err
    assert run(system) == ("kelp", False)
    write_system(f"version = 1\n{body}", header="import subprocess, httpx")
    assert [run(system), run(system)] == [("kelp", False), ("kelp", True)]


SWEEP = """
import gzip, json, re, sys, numpy, bench, imported, options

class Settings(bench.Settings):
    n: int = 1

STOP, PATTERN = {"a", "the", "of"}, re.compile("[a-z]+")

class Script(bench.System):
    settings = Settings()
    def extract(self, doc, k):
        return [word for word in PATTERN.findall(WORD) if word not in STOP]

seen = []
for WORD in sys.argv[1:]:
    options.CHOICE["word"], imported.Imported.words, imported.LETTERS = WORD, [WORD], numpy.array([WORD])
    imported.spell = lambda *parts: " ".join(parts)
    for result in bench.run([Script, imported.Imported], "demo", limit=1, reports=None):
        seen.append([json.load(gzip.open(result.predictions))["keyphrases"], result.reused])
print(json.dumps(seen))
"""


def test_the_globals_and_attributes_that_a_script_sets_are_used_and_keyed():
    Path("options.py").write_text("import time\nSTARTED = time.time()\nCHOICE = {'word': 'none'}")
    body = """
    words = ["none"]
    def extract(self, doc, k):
        with LOCK: return [spell(self.words[0], options.CHOICE["word"], LETTERS[0])]
    """
    write_system(
        body,
        "Imported",
        "imported.py",
        "import options, threading\nLOCK, LETTERS, spell = threading.Lock(), None, max",
    )
    Path("sweep.py").write_text(SWEEP)

    def sweep(*words):
        return json.loads(
            subprocess.run([sys.executable, "sweep.py", *words], stdout=subprocess.PIPE, check=True).stdout
        )

    assert sweep("kelp", "reef") == [
        [["kelp"], False],
        [["kelp kelp kelp"], False],
        [["reef"], False],
        [["reef reef reef"], False],
    ]
    assert sweep("kelp") == [[["kelp"], True], [["kelp kelp kelp"], True]]


def test_a_new_revision_of_a_pretrained_model_is_recorded_and_computed_again(monkeypatch):
    for revision, reused in (("a", False), ("a", True), ("b", False)):
        monkeypatch.setattr("bench.System.revisions", lambda _, revision=revision: {"me/encoder": revision})
        assert run("textrank")[1] == reused
    assert sorted(cell.revisions["me/encoder"] for cell in Store("results/local").cells()) == ["a", "b"]


def test_force_computes_a_stored_cell_again_and_leaves_one(cli):
    line = f"run --systems textrank,{write_system(TITLE_WORDS)} --datasets demo --no-reports"
    cli(line)
    assert "2 computed" in cli(line, "--force").err
    assert len(list(Path("results/local/cells").glob("*/*/*"))) == 4
    assert not Path("reports").exists()


def test_a_text_that_a_system_tries_as_a_path_is_not_stored_and_a_cache_is_not_needed(monkeypatch):
    monkeypatch.setenv("BENCH_CACHE_DIR", "/dev/null/cache")
    body = "def extract(self, doc, k): return [str(os.path.exists(doc.title) or os.path.isfile(doc.text))]"
    assert [run(write_system(body)) for _ in range(2)] == [("False", False), ("False", True)]
    assert demo_records("test")[0]["title"].encode() not in stored_bytes("results")


def test_what_cannot_change_an_answer_costs_no_work():
    Path("config.py").write_text("OUTPUT = 'scores.csv'")
    body = """
    def extract(self, doc, k):
        return [open(".env").read().split()[0], *map(str, pathlib.Path().glob("prompt*.txt"))]
    """
    system, seen = write_system(body, header="import config"), []
    for key in ("first", "second"):
        Path(".env").write_text(f"MODEL=kelp\nAPI_KEY={key}")
        Path("scores.csv").write_text(key)
        Path(f"{key}.md").touch()
        seen.append(run(system)[1])
    Path(".env").write_text("MODEL=reef\nAPI_KEY=second")
    assert [*seen, run(system)] == [False, True, ("MODEL=reef", False)]


def test_a_system_that_keeps_its_own_answers_stays_one_version():
    body = """
    version = 1
    def extract(self, doc, k):
        if not os.path.exists("kept.json"):
            json.dump(["kelp"], open("kept.json", "w"))
        return json.load(open("kept.json"))
    """
    bench.run(write_system(body), "demo", seeds=[0, 1, 2], limit=1, jobs=1, reports=None)
    assert [(result.system, result.seed) for result in bench.report(reports=None)] == [
        ("Mine", n) for n in range(3)
    ]


@pytest.mark.parametrize("how", ["inside the cache", "linked folder", "wrapped system"])
def test_inputs_that_are_reached_indirectly_count_too(how, monkeypatch, tmp_path):
    Path("data").mkdir()
    Path("outer").mkdir()
    Path("outer/link").symlink_to(tmp_path / "data")
    learner = """
    def fit(self, training): self.word = open("DATA/WORD.TXT".lower()).read()
    def extract(self, doc, k): return [self.word]
    def save_state(self, folder): (folder / "w").write_text(self.word)
    def load_state(self, folder): self.word = (folder / "w").read_text()
    """
    system, seen = write_system(learner, "Inner", "inner.py"), []
    if how == "inside the cache":
        monkeypatch.setenv("BENCH_CACHE_DIR", str(tmp_path))
    elif how == "linked folder":
        header = "class Own(bench.Settings):\n    folder: pathlib.Path = pathlib.Path('outer')"
        body = "def extract(self, doc, k): return [(self.settings.folder / 'link/word.txt').read_text()]"
        body += "\nsettings = Own()"
        system = write_system(body, header=header)
    else:
        system = write_system(
            f"def extract(self, doc, k): return bench.load_system({system!r}, trained_on='demo').extract(doc)"
        )
    for word in ("kelp", "reef"):
        write_file(word)
        seen.append(run(system))
    assert seen == [("kelp", False), ("reef", False)]
