"""The metrics: against other implementations and plain computations, and as plug-ins."""

import sys
from importlib.metadata import EntryPoint, EntryPoints
from pathlib import Path

import ir_measures
import numpy as np
import pytest
from helpers import demo_records, gold_of, read_table, store, write_lines
from hypothesis import given
from hypothesis import strategies as st

import bench
from bench.scoring import selection
from bench.scoring.evaluation import Evaluator, score_tally
from bench.scoring.protocols import PROTOCOLS, find_protocol
from bench.scoring.tally import Tally

WORDS = [f"w{number}" for number in range(12)]
TEXT = " , ".join(WORDS)
PLUG_IN = """
import bench
class Settings(bench.Settings):
    worth: float = 1
class First(bench.Metric):
    settings = Settings()
    def score(self, document):
        return self.settings.worth * any(document.hits[:1])
class Broken(bench.Metric):
    def score(self, document):
        return float("nan")
class MAP(First):
    pass
"""
lists = st.lists(st.sampled_from(WORDS), unique=True, max_size=12)
documents = st.lists(st.tuples(lists.filter(bool), lists), min_size=2, max_size=8)


def evaluator(golds, text=TEXT):
    forms = (tuple(phrase if isinstance(phrase, tuple) else (phrase,) for phrase in gold) for gold in golds)
    return Evaluator([bench.Example(bench.Document(body=text), gold) for gold in forms])


def scores(pairs, metrics, protocol="present", **options):
    golds, found = zip(*pairs, strict=True)
    return evaluator(golds, **options).scores(found, find_protocol(protocol), metrics)


@given(documents)
def test_ranking_metrics_equal_those_of_ir_measures(pairs):
    qrels = {str(at): dict.fromkeys(gold, 1) for at, (gold, _) in enumerate(pairs)}
    run = {
        str(at): {word: 20.0 - rank for rank, word in enumerate(found)} for at, (_, found) in enumerate(pairs)
    }
    names = {"MAP": "AP", "MAP@4": "AP@4", "MRR": "RR", "nDCG@3": "nDCG@3", "nDCG@10": "nDCG@10"}
    measures = {ours: ir_measures.parse_measure(theirs) for ours, theirs in names.items()}
    expected = ir_measures.calc_aggregate(measures.values(), qrels, run)
    assert scores(pairs, list(names)).values == pytest.approx({n: expected[m] for n, m in measures.items()})


@pytest.mark.parametrize("protocol", ["present", "meng", "chan", "sifrank"])
@given(documents)
def test_the_tuned_length_comes_from_the_other_folds_alone(protocol, pairs):
    folds, cut = min(5, len(pairs)), []
    for fold in range(folds):
        others = [pair for at, pair in enumerate(pairs) if at % folds != fold]
        curve = scores(others, [f"F1@{k}" for k in range(1, 13)], protocol).values.values()
        cut.append(1 + np.argmax(np.round(list(curve), 12)))
    # Wrong phrases fill each list up to its length where the protocol divides by that.
    filler = [f"x{number}" for number in range(12 if protocol == "chan" else 0)]
    shortened = [(gold, (found + filler)[: cut[at % folds]]) for at, (gold, found) in enumerate(pairs)]
    expected = scores(shortened, "F1@M", protocol, text=" , ".join(WORDS + filler))["F1@M"]
    assert scores(pairs, "F1@T", protocol)["F1@T"] == pytest.approx(expected)


def test_padding_a_list_costs_nothing_at_the_tuned_length():
    short, padded = (scores([(WORDS[:3], WORDS[:length])] * 6, "F1@10,F1@T") for length in (3, 10))
    assert (short["F1@10"], padded["F1@10"]) == pytest.approx((1, 6 / 13))
    assert (short["F1@T"], padded["F1@T"], padded.tuned_k) == (1, 1, 3)


def cut_scores(ranking, chosen, k, depth, metrics, gold=("w1", "w3")):
    tally = Tally(evaluator([gold] * 2).match([(ranking, chosen)] * 2, k, depth), PROTOCOLS["present"])
    return score_tally(tally, selection.find_metrics(metrics))


def test_which_list_each_cutoff_is_taken_from():
    ranking, metrics = ["absent", "w1", "w3", "w4"], "R@2,R@3,R@M,R@O,MAP"
    ranker, chooser = cut_scores(ranking, 2, 2, 50, metrics), cut_scores(ranking, 2, None, None, metrics)
    assert ranker.values == {"R@2": 0.5, "R@3": 1, "R@M": 0.5, "R@O": 0.5, "MAP": 1}
    assert chooser.values == {"R@2": 0.5, "R@3": 0.5, "R@M": 0.5, "R@O": 0.5, "MAP": 1}
    assert cut_scores(["w1", "w3"], 1, 1, 50, "R@1,R@O").values == {"R@1": 0.5, "R@O": 1}


def test_nothing_is_computed_from_a_list_that_was_cut_too_short():
    metrics = "F1@4,F1@5,F1@M,F1@O,F1@T,MAP,MAP@4,MRR,nDCG@4,nDCG@5,PartialF1,PartialF1@5"
    rising = cut_scores(WORDS[:4], 4, 4, 4, metrics, gold=WORDS[:5])
    assert list(rising.values) == ["F1@4", "F1@M", "MAP@4", "nDCG@4", "PartialF1"]
    assert all("cut at 4" in reason for reason in rising.unavailable.values())
    assert cut_scores(WORDS[:4], 4, 4, 4, "F1@T,F1@O", gold=WORDS[:2]).values == {"F1@T": 1, "F1@O": 1}


def test_an_imported_top_ten_has_no_score_at_fifteen_anywhere(cli):
    top = store("top", "demo", lambda example: [f"{word} {n}" for n, word in enumerate("abcdefghij")])
    store("free", "demo", gold_of(9))
    assert "F1@10" in top.scores
    assert "F1@15" in top.unavailable.keys() - top.scores.keys()
    assert {result.system: "F1@15" in result.scores for result in bench.report(reports=None)} == {
        "top": False,
        "free": True,
    }
    assert "n/a§" in cli("table --metrics F1@15").out
    assert "cut at 10" in cli("compare top free --metric R@15", status=2).err
    frame = bench.scores(metrics="F1@15").set_index("system")
    assert frame["value"].isna().to_dict() == {"top": True, "free": False}


def test_a_ranker_does_not_differ_from_itself_asked_for_more():
    for k in (10, 15):
        bench.run("singlerank", "demo", k=k, jobs=1, reports=None)
    for metric in ("R@15", "F1@T", "MAP"):
        assert bench.compare("singlerank[k=15]", "singlerank", metric=metric)[0].difference == 0


def test_partial_credit_is_the_dice_overlap_of_stems():
    text = "Sea walls, stone wall, dune, tern, gull and kelp."
    pairs = [(["sea walls", ("gull", "tern")], ["stone wall", "terns", "kelp"]), (["dune"], [])]
    precision, recall = (0.5 + 1 + 0) / 3, (0.5 + 1) / 2
    assert scores(pairs, "PartialP,PartialR,PartialF1,PartialP@1", text=text).values == pytest.approx(
        {"PartialP": precision / 2, "PartialR": recall / 2, "PartialF1": 0.6 / 2, "PartialP@1": 0.25}
    )


@pytest.mark.parametrize("protocol", ["meng", "samrank"])
@given(documents)
def test_with_single_words_partial_credit_is_exact_credit(protocol, pairs):
    found = scores(pairs, "PartialF1,F1@M", protocol)
    assert found["PartialF1"] == pytest.approx(found["F1@M"])


def test_semantic_scores_are_best_cosines_of_the_stored_spellings(tiny_bert):
    import torch
    from transformers import AutoModel, AutoTokenizer

    tokenizer, model = AutoTokenizer.from_pretrained(tiny_bert), AutoModel.from_pretrained(tiny_bert).eval()

    def cosine(*phrases):
        vectors = [model(**tokenizer(p, return_tensors="pt")).last_hidden_state[0].mean(0) for p in phrases]
        return max(0, torch.cosine_similarity(*vectors, dim=0).item())

    gold = ["tidal turbines", "blade erosion"]
    data = write_lines(
        "d.jsonl", [{"text": "Blade erosion slows tidal turbines in rivers.", "keywords": gold}]
    )
    store("mine", data, lambda _: ["Tidal turbine", "in rivers"])
    names = [f"Sem{measure}[model={tiny_bert}]" for measure in ("P", "R", "F1")]
    (result,) = bench.report(reports=None, metrics=names)
    precision = (1 + max(cosine("in rivers", phrase) for phrase in gold)) / 2
    recall = (1 + max(cosine(phrase, "blade erosion") for phrase in ("Tidal turbine", "in rivers"))) / 2
    expected = [precision, recall, 2 * precision * recall / (precision + recall)]
    assert [result.scores[name] for name in names] == pytest.approx(expected, abs=1e-5)
    assert precision < 1
    assert "|embeddings:tiny-bert@" in result.signature

    first_release = Path(__file__).parent / "stored/0.1.0/results"
    assert all(
        "spellings" in r.unavailable[names[0]] for r in bench.report(first_release, None, metrics=names)
    )
    with pytest.raises(bench.UnavailableError, match="nobody/nothing"):
        bench.report(reports=None, metrics="SemF1[model=nobody/nothing]")


def test_a_users_metric_works_in_scores_tables_tests_and_reports(cli):
    Path("mine.py").write_text(PLUG_IN)
    data = write_lines("d.jsonl", demo_records("test"))
    store("right", data, gold_of(9))
    store("wrong", data, lambda example: [example.document.title, *gold_of(9)(example)])
    cells = cli("report --json --metrics mine.py:First[worth=2],F1@5").json
    assert [cell["scores"]["First[worth=2.0]"] for cell in cells] == [2, 0]
    assert cells[0]["signature"].endswith("|metric:First[worth=2.0]")
    assert [float(row["d First[worth=2.0]"]) for row in read_table("summary")] == [2, 0]
    assert "right is better" in cli("compare wrong right --metric mine.py:First").out
    assert "**1.000**" in cli("table --metrics mine.py:First@3").out
    assert "Broken failed" in cli("table --metrics mine.py:Broken", status=1).err
    assert "built-in metric" in cli("table --metrics mine.py:MAP", status=2).err


def test_a_metric_can_be_an_entry_point(monkeypatch):
    Path("packaged.py").write_text(PLUG_IN)
    monkeypatch.syspath_prepend(".")
    monkeypatch.delitem(sys.modules, "packaged", raising=False)
    installed = EntryPoints([EntryPoint("Lead", "packaged:First", "bench.metrics")])
    monkeypatch.setattr(selection, "entry_points", installed.select)
    assert scores([(["w1"], ["w1"]), (["w1"], ["w2", "w1"])], "Lead").values == {"Lead": 0.5}
    assert "Lead" in selection.describe_metrics()


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ("F1", "needs a cut-off"),
        ("F1@0", "positive whole number"),
        ("F1@" + "9" * 5000, "positive whole number"),
        ("MAP@T", "cut-off of MAP"),
        ("ndgc@10", "Unknown metric .* nDCG@k"),
        ("MAP[depth=3]", "Bad setting"),
        ("SemP[model=a,model=b]", "twice"),
        ("mine.py", "Name the class"),
        (" , ", "No metrics"),
        ([dict], "not a subclass"),
        ([10], "not a subclass"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_metric_is_named(names, message):
    with pytest.raises(bench.InputError, match=message):
        selection.find_metrics(names)


def test_names_are_read_in_any_case_and_keep_their_order():
    found = selection.find_metrics("ndcg@010, f1@t,map,F1@T")
    assert [metric.name for metric in found] == ["nDCG@10", "F1@T", "MAP"]


@pytest.mark.parametrize(("protocol", "f1"), [("sifrank", 4 / 7), ("samrank", (0.5 + 1) / 2)])
def test_the_zero_shot_protocols_score_all_the_gold(protocol, f1):
    pairs = [(["w1", "W1", "whale"], ["whale", "squid"]), (["w2"], ["w2"])]
    assert scores(pairs, "F1@5", protocol)["F1@5"] == pytest.approx(f1)


def test_the_manuals_metric_runs(capsys):
    page = (Path(__file__).parents[1] / "docs/scoring.md").read_text()
    exec(page.partition("```python\n")[2].partition("```")[0], {})
    (result,) = bench.report(reports=None, metrics="P@1")
    assert float(capsys.readouterr().out) == pytest.approx(result.scores["P@1"])
