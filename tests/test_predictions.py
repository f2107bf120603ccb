"""Files of predictions as other programs and people write them."""

import gzip
import json
import random
import shutil
from contextlib import suppress
from pathlib import Path

import pandas as pd
import pytest
from helpers import read_lines, write_lines
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import bench
from bench import text

GOLD = {"a": ["kelp forests", "sea urchins"], "b": ["blade erosion", "tidal turbines"]}
TEXTS = {"a": "Kelp forests shelter sea urchins.", "b": "Blade erosion slows tidal turbines."}
RECORDS = [{"id": name, "keyphrases": phrases} for name, phrases in GOLD.items()]


@pytest.fixture
def data():
    return write_lines("d.jsonl", [{"id": n, "text": TEXTS[n], "keywords": GOLD[n]} for n in GOLD])


def score(content, dataset, name="p.txt", **options):
    Path(name).write_text(content)
    return bench.score(name, dataset, **{"protocol": "tntkid", "cutoffs": [1, "M"]} | options).scores


def lines(form, names="ab"):
    return "".join(form.format(*GOLD[name], id=name, n=number) + "\n" for number, name in enumerate(names, 1))


@pytest.mark.parametrize(
    "form",
    [
        "{};{}",
        "{}, {}",
        "{} | {}",
        "{}\t{}",
        "{}；{}",
        "{} · {}",
        "{} [SEP] {}",
        "<s>{} <sep> {} </s><pad><pad>",
        "{};<peos>;{} <eos>",
        "{}, {} <peos>",
        "{}; {}.<|endoftext|>",
        "['{}', '{}']",
        '["{}", "{}"]',
        "['{}' '{}']",
        "[('{}', 0.9), ('{}', 0.2)]",
        '[["{}", 0.9], ["{}", 0.2]]',
        "[{}, {}]",
        '"{}", "{}"',
        "Keywords: {}, {}",
        "1. {}; 2. {}",
        "{id}\t{};{}",
        "{id}\t{}\t{}",
        "{id}: {}, {}",
        "{id}\t['{}', '{}']",
        "{n}\t{};{}",
        "{n}. {};{}",
    ],
)
def test_a_line_that_holds_the_gold_scores_one(data, form):
    assert score(lines(form), data)["F1@M"] == 1


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("p.txt", lines("{id}\t{};{}", "ba")),
        ("p.txt", "id\tkeyphrases\n" + lines("{id}\t{};{}", "ba")),
        ("p.json", json.dumps(RECORDS[::-1], indent=1)),
        ("p.json", json.dumps(GOLD)),
        ("p.json", json.dumps({"predictions": RECORDS})),
        ("p.json", json.dumps(list(GOLD.values()))),
        ("p.json", json.dumps(list(GOLD.values()), indent=1)),
        ("p.json", json.dumps(["; ".join(phrases) for phrases in GOLD.values()])),
        ("p.jsonl", lines('["{}", "{}"]')),
        ("p.jsonl", lines('{{"doc_id": "{id}", "keywords": ["gold"], "predictions": "{};{}"}}', "ba")),
        ("p.jsonl", lines('{{"id": "{id}", "keyphrases": ["{};{}</s>"]}}')),
        ("p.jsonl", lines('{{"pred": [{{"text": "{}", "score": 2}}, {{"text": "{}", "score": 1}}]}}')),
        ("p.csv", "ID,Keyphrases\n" + lines('{id},"{}, {}"', "ba")),
        ("p.csv", "\ufeffMy model\n\nid;prediction\n" + lines("{id};['{}', '{}']")),
        ("p.csv", "id,keyword 1,keyword 2,keyword 3\n" + lines("{id},{},{},")),
        ("p.csv", "id,rank,keyphrase\n" + lines("{id},2,{1}\n{id},1,{0}")),
        ("p.csv", "id,keyword,score\n" + lines("{id},{},2\n{id},{},1")),
        ("p.csv", lines('{id},"{}; {}"', "ba")),
    ],
)
def test_json_and_tables_keep_ids_and_ranks(data, name, content):
    assert score(content, data, name)["F1@M"] == 1
    stored = bench.score(name, data, name="theirs")
    (path,) = Path("results").rglob("*.jsonl.gz")
    assert stored.scored == 2
    assert {line["id"]: line["keyphrases"] for line in read_lines(path)} == GOLD


def test_workbooks_parquet_and_compression(data):
    frame = pd.DataFrame(RECORDS)
    frame.to_parquet("p.parquet")
    frame.to_excel("p.xlsx")
    Path("p.txt.gz").write_bytes(gzip.compress(lines("{};{}").encode()))
    assert [bench.score(name, data).scores["F1@M"] for name in ("p.parquet", "p.xlsx", "p.txt.gz")] == [1] * 3


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("p.txt", lines("{};{}", "ba"), "stand in the document 'b', and not in 'a'"),
        ("p.txt", lines("{};{}", "a"), "1 lines for 2 documents"),
        ("p.txt", lines("x{n}\t{};{}"), "no id 'x1'"),
        ("p.txt", "kelp forests;sea urchins\nblade erosion, tidal turbines\n", "may be separated by commas"),
        ("p.txt", lines("{0} / {1} / {0}"), "--phrase-separator"),
        ("p.txt", lines("['{}', '{}]"), "line 1"),
        (
            "p.jsonl",
            '{"id": "a", "keyphrases": []}\n{"id": "c", "keyphrases": []}',
            "'b'; give an empty list",
        ),
        ("p.jsonl", '{"id": "a", "keyphrases": []}\n' * 2, "line 2: A second line for the id 'a'"),
        ("p.jsonl", '{"id": "a", "keyphrases": []}\n{"id": "b", "keyphr', "line 2: not JSON"),
        ("p.jsonl", '{"id": "a", "keyphrases": [1]}', "a list of strings"),
        ("p.jsonl", '{"id": "a", "answer": []}', "--field"),
        ("p.jsonl", '{"id": "a", "keyphrases": [], "predictions": []}', "Choose with --field"),
        ("p.csv", "id,answer\na,kelp\nb,reef\n", "--field"),
        ("p.csv", "id,keyphrases\na,kelp;reef\na,kelp;reef\nb,x\n", "A second line"),
    ],
)
def test_what_is_wrong_or_ambiguous_is_named(data, name, content, message):
    with pytest.raises(bench.InputError) as error:
        score(content, data, name)
    assert message in str(error.value)


def test_options_settle_what_is_ambiguous(cli, data):
    Path("p.jsonl").write_text(lines('{{"id": "{id}", "answer": "{} / {}"}}'))
    command = "score p.jsonl --dataset d.jsonl --json --field answer --phrase-separator"
    assert cli(command, "/").json[0]["scores"]["F1@M"] == 1
    assert "never occurs" in cli(command, "%", status=2).err
    assert score(lines("{};{}", "ba"), data, unchecked=True)["F1@M"] == 0


def test_marks_within_a_phrase_divide_nothing():
    gold = [["1,000 islands", "q&amp;a sites", "the U.S."], ["3 colouring", "Acme Inc."]]
    data = write_lines("d.jsonl", [{"text": " and ".join(own), "keywords": own} for own in gold])
    for separator in (";", ", "):
        assert score("".join(separator.join(own) + "\n" for own in gold), data)["F1@M"] == 1


@pytest.fixture(scope="module")
def demo():
    return bench.load_dataset("demo")


def test_a_few_lists_in_the_wrong_place_are_refused(demo):
    lists = [e.document.body.split()[3:15] for e in demo]
    assert score("".join(";".join(own) + "\n" for own in lists), "demo")
    lists[3], lists[17] = lists[17], lists[3]
    with pytest.raises(bench.InputError, match="line 4: these phrases stand in"):
        score("".join(";".join(own) + "\n" for own in lists), "demo")


def test_predictions_for_another_split_are_refused(demo):
    other = bench.load_dataset("demo", "valid")
    pairs = (e.document.body.split() for e in other)
    lists = {
        e.document.id: [" ".join(w[at : at + 3]) for at in range(8)]
        for e, w in zip(demo, pairs, strict=False)
    }
    with pytest.raises(bench.InputError, match="another dataset or split"):
        bench.score(lists, "demo")


def test_a_poor_system_is_not_taken_for_a_misplaced_one(demo):
    constant = [forms[0] for forms in demo[0].gold]
    assert bench.score({e.document.id: constant for e in demo}, "demo").scores["F1@M"] < 0.2
    absent = {
        e.document.id: [f[0] for f in e.gold if text.key(f[0]) not in e.document.keyed_text()] for e in demo
    }
    assert bench.score(absent, "demo", gold="absent").scores["F1@M"] == 1
    assert bench.score(absent, "demo").scores["F1@M"] == 0


def test_real_predictions_are_refused_only_in_another_order(data_dir, reference_dir):
    found = [line["keyphrases"] for line in read_lines(reference_dir / "nus" / "yake.jsonl.gz")]
    Path("p.json").write_text(json.dumps(found))
    plain = bench.score("p.json", "nus", data_dir=data_dir).scores
    Path("p.json").write_text(json.dumps([list(map(text.key, own)) for own in found]))
    assert bench.score("p.json", "nus", data_dir=data_dir).scores == plain
    random.Random(0).shuffle(found)
    Path("p.json").write_text(json.dumps(found))
    with pytest.raises(bench.InputError, match="another order"):
        bench.score("p.json", "nus", data_dir=data_dir)


PLAIN, STEMS = "relational databases;kelp counts;responses", "relat databas;kelp count;respons"


@pytest.mark.parametrize("gold", [PLAIN, STEMS])
@pytest.mark.parametrize("predicted", [PLAIN, STEMS])
def test_nothing_is_stemmed_twice(cli, gold, predicted):
    Path("d.csv").write_text(f"text,keywords\nRelational databases store kelp counts.,{gold}\n")
    Path("p.txt").write_text(predicted)
    done = cli("score p.txt --dataset d.csv --gold all --json --name theirs")
    assert done.json[0]["scores"]["F1@M"] == 1
    assert ("stemmed already" in done.err) == (STEMS in (gold, predicted))
    (path,) = Path("results").rglob("*.jsonl.gz")
    assert list(map(text.key, read_lines(path)[0]["keyphrases"])) == STEMS.split(";")


def test_predictions_can_be_declared_stemmed():
    data = write_lines("d.jsonl", [{"text": "Kelp.", "keywords": ["databases"]}])
    assert score("databas", data, gold="all", stemmed_predictions=True)["F1@M"] == 1


def test_a_masked_number_matches_or_is_flagged(cli):
    Path("d.csv").write_text("text,keywords\nWe study 3 colouring of maps.,3 colouring\n")
    Path("p.txt").write_text("<digit> colouring;<digit> maps")
    done = cli("score p.txt --dataset d.csv --json")
    assert done.json[0]["scores"]["F1@M"] == 1
    assert "1 predictions have <digit>" in done.err


def test_a_cells_file_gives_its_runs_scores_wherever_it_lies(cli):
    (cell,) = bench.run("singlerank", "demo", reports=None)
    shutil.copy(cell.predictions, "copy.jsonl.gz")
    assert "F1@15" in cell.scores
    assert bench.score(cell.predictions, "demo").scores == cell.scores
    assert bench.score("copy.jsonl.gz", "demo", name="copy").scores == cell.scores
    own = [{"id": line["id"], "keyphrases": line["keyphrases"]} for line in read_lines(cell.predictions)]
    shown = cli("score --dataset demo --cutoffs 10,15 --metrics MAP@10", write_lines("own.jsonl", own)).out
    assert f"{cell.scores['F1@10']:.4f}" in shown
    assert "MAP@10" in shown
    assert "There is no P@15, R@15, F1@15, because its lists were cut at 10" in shown


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=150)
@given(
    st.sampled_from(["txt", "json", "csv"]),
    st.lists(
        st.sampled_from([*"ab1,;|\t\n[]{}'\":. ", "id", "keyphrases", "rank", "</s>", "kelp"]), max_size=12
    ),
)
def test_any_file_gives_scores_or_a_message(data, suffix, pieces):
    with suppress(bench.InputError):
        assert 0 <= score("".join(pieces), data, f"p.{suffix}")["F1@M"] <= 1
