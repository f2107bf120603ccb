"""Every outside system, and each of its folds and seeds, starts from a clean state and a seeded one."""

import os
import random
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import (
    TITLE_WORDS,
    demo_records,
    phrases_of,
    write_lines,
    write_system,
)

import bench
from bench.core.registry import find_class


def with_helper(folder, word, *, lazily):
    Path(folder, "lib").mkdir(parents=True)
    Path(folder, "utils.py").write_text("from words import WORD")
    Path(folder, "lib/words.py").write_text(f"WORD = {word!r}")
    header = "import sys; sys.path.insert(0, os.path.dirname(__file__) + '/lib')\n" + (
        "" if lazily else "import utils"
    )
    body = f"def extract(self, doc, k):\n    {'import utils' if lazily else 'pass'}\n    return [utils.WORD]"
    return write_system(body, word.capitalize(), f"{folder}/system.py", header)


@pytest.mark.parametrize("lazily", [False, True])
def test_two_systems_each_get_their_own_helpers_of_one_name(lazily):
    systems = [with_helper("a", "kelp", lazily=lazily), with_helper("b", "reef", lazily=lazily)]
    assert [phrases_of(r)[0] for r in bench.run(systems, "demo", jobs=1, reports=None)] == [
        ["kelp"],
        ["reef"],
    ]
    path, loaded = list(sys.path), [bench.load_system(system) for system in systems]
    assert [system.extract("text")[0].text for system in loaded * 2] == ["kelp", "reef"] * 2
    assert (sys.path, {"utils", "words"} & sys.modules.keys()) == (path, set())


def test_class_level_state_reaches_no_other_fold_seed_or_loading():
    body = """
    fits = []
    def fit(self, training): self.fits.append(1)
    def extract(self, doc, k): return [f"fit {len(self.fits)} seed {self.seed}"]
    """
    write_lines("few.jsonl", demo_records("test"))
    Path("few.toml").write_text('folds = 2\n[splits.test]\npath = "few.jsonl"')
    system = write_system(body)
    results = bench.run(system, "few.toml", seeds=[0, 5], jobs=1, reports=None)
    assert [phrases_of(result) for result in results] == [[["fit 1 seed 0"]] * 24, [["fit 1 seed 5"]] * 24]
    loaded = [bench.load_system(system, trained_on="demo", seed=3) for _ in range(2)]
    assert [own.extract("text")[0].text for own in loaded] == ["fit 1 seed 3"] * 2


def test_an_edit_during_a_run_reaches_none_of_its_cells():
    Path("helper.py").write_text("WORD = 'kelp'")
    body = """
    def extract(self, doc, k):
        os.system("echo 'WORD = 1 / 0' > helper.py; echo 'raise KeyError' > mine.py")
        return [helper.WORD]
    """
    system = write_system(body + "version = 1", header="import helper")
    source = Path("mine.py").read_text()
    first = bench.run(system, "demo", seeds=[0, 1], limit=1, jobs=1, reports=None)
    assert [phrases_of(result) for result in first] == [[["kelp"]]] * 2
    Path("helper.py").write_text("WORD = 'kelp'")
    Path("mine.py").write_text(source)
    assert all(result.reused for result in bench.run(system, "demo", seeds=[0, 1], limit=1, reports=None))


def test_a_file_that_changes_while_it_is_used_fails_the_cell():
    Path("word.txt").write_text("kelp")
    body = """
    version = 1
    def extract(self, doc, k):
        word = open("word.txt").read()
        os.system("echo reef > word.txt")
        return [word]
    """
    (result,) = bench.run(write_system(body), "demo", reports=None)
    assert (result.status, result.scores) == ("failed", {})
    assert "word.txt changed while the system was using it" in result.reason


def test_a_users_systems_module_and_ours_do_not_hide_each_other():
    Path("systems.py").write_text("WORD = 'kelp'")
    Path("go.py").write_text(
        "import bench, systems; print(bench.load_system('textrank').extract(systems.WORD)[0].text)"
    )
    assert subprocess.run([sys.executable, "go.py"], capture_output=True, text=True).stdout == "kelp\n"
    system = write_system("def extract(self, doc, k): return [WORD]", header="from systems import WORD")
    assert phrases_of(bench.run([system, "textrank"], "demo", limit=1, reports=None)[0]) == [["kelp"]]


DRAWS = """
def fit(self, training):
    import random, numpy
    self.drawn = [str(random.random()), str(numpy.random.rand()), {}, str(hash("kelp"))]
def extract(self, doc, k): return self.drawn
def save_state(self, folder): (folder / "drawn").write_text(json.dumps(self.drawn))
def load_state(self, folder): self.drawn = json.loads((folder / "drawn").read_text())
"""


def test_run_train_extract_and_load_system_fit_alike(cli, monkeypatch):
    system = write_system(DRAWS.format("'-'"))
    first, second = (phrases_of(r)[0] for r in bench.run(system, "demo", seeds=[0, 1], limit=1, reports=None))
    assert first != second
    monkeypatch.setenv("BENCH_CACHE_DIR", "other")
    cli(f"train --system {system} --dataset demo --seed 1 --out model")
    assert [phrase.text for phrase in bench.load_system(system, model="model").extract("text")] == second
    (again,) = bench.run(system, "demo", seeds=[1], limit=1, results="again", reports=None)
    assert phrases_of(again)[0] == second
    random.seed(9)
    state = random.getstate()
    assert [phrase.text for phrase in bench.load_system(system, trained_on="demo").extract("text")] == first
    assert random.getstate() == state


def test_torch_is_seeded_even_if_only_fit_imports_it():
    import torch

    system = write_system(DRAWS.format("str(__import__('torch').rand(1).item())"))
    (result,) = bench.run(system, "demo", seeds=[7], limit=1, reports=None)
    assert phrases_of(result)[0][2] == str(torch.rand(1, generator=torch.Generator().manual_seed(7)).item())


def test_a_systems_own_seed_attribute_is_left_alone():
    assert bench.load_system(write_system("seed = 42" + TITLE_WORDS), seed=1).seed == 42


def test_a_model_is_saved_under_the_home_folder_and_through_a_link(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    Path("empty").mkdir()
    Path("link").symlink_to("empty")
    for folder in ("~/model", "link"):
        bench.load_system("textrank").save(folder)
    assert [path.exists() for path in map(Path, ("home/model/system.json", "empty/system.json", "~"))] == [
        True,
        True,
        False,
    ]


def test_a_plug_ins_environment_and_working_folder_are_its_own():
    header = "os.environ.setdefault('MODEL', {!r}); os.chdir(os.path.dirname(__file__))"
    body = "def extract(self, doc, k): return [os.environ['MODEL'] + ' ' + os.path.basename(os.getcwd())]"
    systems, here = [], Path.cwd()
    for name in ("kelp", "reef"):
        Path(name).mkdir()
        systems.append(write_system(body, name.capitalize(), f"{name}/mine.py", header.format(name)))
    results = bench.run(systems, write_lines("own.jsonl", demo_records("test")), limit=1, reports=None)
    assert [phrases_of(result) for result in results] == [[["kelp kelp"]], [["reef reef"]]]
    assert [bench.load_system(system).extract("text")[0].text for system in systems] == [
        "kelp kelp",
        "reef reef",
    ]
    assert (Path.cwd(), "MODEL" in os.environ, Path("results").exists()) == (here, False, True)


def test_a_plug_in_is_imported_as_python_would_import_it():
    """It is in a package, has a fork of a library beside it, and starts a pool on a function of its own."""
    for name in ("pack/__init__.py", "pack/near.py", "pack/far.py", "tabulate/__init__.py"):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(f"WORD = {Path(name).parent.name + Path(name).stem.strip('_')!r}")
    header = "import multiprocessing, tabulate\nfrom . import near\nfrom pack import far"
    header += "\ndef same(word): return word"
    body = """
    def extract(self, doc, k):
        with multiprocessing.Pool(1) as pool:
            return pool.map(same, [near.WORD, far.WORD, tabulate.WORD])
    """
    (result,) = bench.run(
        write_system(body, path="pack/mine.py", header=header), "demo", limit=1, reports=None
    )
    assert phrases_of(result) == [["packnear", "packfar", "tabulateinit"]]


def test_a_file_named_after_the_library_that_it_wraps_gets_the_library():
    body = "def extract(self, doc, k): return [yake.KeywordExtractor.__name__]"
    assert (
        bench.load_system(write_system(body, path="yake.py", header="import yake")).extract("text")[0].text
        == "KeywordExtractor"
    )


def test_a_model_that_pickles_a_plug_ins_class_opens_after_the_project_has_moved():
    body = """
    def extract(self, doc, k): return [self.state.word]
    def save_state(self, folder): (folder / "state").write_bytes(pickle.dumps(State()))
    def load_state(self, folder): self.state = pickle.loads((folder / "state").read_bytes())
    """
    Path("project").mkdir()
    bench.load_system(
        write_system(body, path="project/mine.py", header="import pickle\nclass State: word = 'kelp'")
    ).save("model")
    Path("project").rename("moved")
    assert bench.load_system("moved/mine.py:Mine", model="model").extract("text")[0].text == "kelp"


@pytest.mark.parametrize("name", ["textrank", "rakun"])
def test_a_subclass_of_a_built_in_system_is_run_through_its_own_extract(name):
    class Reversed(find_class(name)):
        def extract(self, doc, k):
            return super().extract(doc, k)[::-1]

    plain, changed = bench.run([name, Reversed], "demo", limit=3, reports=None)
    assert phrases_of(changed) == [own[::-1] for own in phrases_of(plain)]


def test_an_override_of_extract_is_not_bypassed_by_a_built_in_batch():
    class Marked(find_class("bilstm-crf")):
        def phrases(self, passages):
            return [[bench.Keyphrase("kelp", 1.0)] for _ in passages]

        def extract(self, doc, k):
            return [f"{phrase.text} forest" for phrase in super().extract(doc, k)]

    system, document = Marked(), bench.Document(body="text")
    found = [
        system.extract(document),
        *system.extract_batch([document]),
        system.rank_batch([document], None)[0].phrases,
    ]
    assert [[phrase.text for phrase in own] for own in found] == [["kelp forest"]] * 3


def test_fitting_a_class_here_leaves_nothing_in_it_for_a_run():
    class Gathers(bench.System):
        seen = []

        def fit(self, training):
            self.seen.append(1)

        def extract(self, doc, k):
            return [f"fit {len(self.seen)}"]

    assert bench.load_system(Gathers, trained_on="demo").extract("text")[0].text == "fit 1"
    assert phrases_of(bench.run(Gathers, "demo", limit=1, reports=None)[0]) == [["fit 1"]]
