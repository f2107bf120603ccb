"""The paired bootstrap, and `bench compare`."""

import numpy as np
import pytest
from helpers import demo_records, gold_of, read_table, store, write_lines

from bench import text
from bench.scoring.matches import Answer, GoldDocument, GoldSet, Matches
from bench.scoring.protocols import PROTOCOLS
from bench.scoring.selection import find_metric
from bench.scoring.significance import _draws, bootstrap, holm
from bench.scoring.tally import Tally
from bench.text.matching import Gold


def tally(gold, system, protocol):
    documents = GoldSet([GoldDocument("", phrases) for phrases in gold], "english", text.VERSION)
    answers = [Answer(list(found), list(found.values()), len(found)) for found in system]
    return Tally(Matches.of(documents, answers), protocol)


def simulated(generator, skills, protocol, documents=80):
    """Systems that find each gold phrase with a chance set by their skill and the document's difficulty."""
    sizes, ease = generator.integers(0, 7, documents), generator.random(documents)
    gold = [[Gold((f"g{n}",), True) for n in range(size)] for size in sizes]
    systems = []
    for skill in skills:
        chances = generator.random((documents, 2, 6)).tolist()
        systems.append(
            [
                {f"g{n}": True for n in range(size) if hit[n] < skill * easy}
                | {f"w{n}": True for n in range(6) if miss[n] < 0.5}
                for size, easy, (hit, miss) in zip(sizes, ease, chances, strict=True)
            ]
        )
    return gold, systems, [tally(gold, system, protocol) for system in systems]


def p_value(tallies, seed):
    first, second = bootstrap(
        [[find_metric("F1@10").evaluate(each)] for each in tallies], seed, resamples=400
    )
    return first.minus(second).p_value


@pytest.mark.parametrize("name", ["present", "meng", "transkp"])
def test_equal_systems_are_told_apart_about_one_time_in_twenty_and_unequal_ones_mostly(name):
    generator = np.random.default_rng(0)
    false = np.mean(
        [p_value(simulated(generator, [0.8, 0.8], PROTOCOLS[name])[2], seed) < 0.05 for seed in range(600)]
    )
    true = np.mean(
        [p_value(simulated(generator, [1.0, 0.6], PROTOCOLS[name])[2], seed) < 0.05 for seed in range(50)]
    )
    assert 0.025 <= false <= 0.08
    assert true >= 0.85


@pytest.mark.parametrize("protocol", PROTOCOLS.values(), ids=PROTOCOLS)
@pytest.mark.parametrize("name", ["F1@5", "MAP", "nDCG@3", "PartialF1"])
def test_a_resample_is_the_metrics_own_score_of_the_drawn_documents(protocol, name):
    gold, (system,), (whole,) = simulated(np.random.default_rng(1), [0.8], protocol)
    metric = find_metric(name)
    (estimate,) = bootstrap([[metric.evaluate(whole)]], 3, resamples=3)
    for value, counts in zip(estimate.resampled, _draws(len(gold), 3, 3, 0), strict=True):
        drawn = np.repeat(np.arange(len(gold)), counts)
        again = tally([gold[index] for index in drawn], [system[index] for index in drawn], protocol)
        assert (len(drawn), value) == (len(gold), pytest.approx(metric.evaluate(again).value))
    assert estimate.value == pytest.approx(metric.evaluate(whole).value)


def test_holm():
    assert holm([0.04, 0.005, 0.03, 0.6]) == pytest.approx([0.09, 0.02, 0.09, 0.6])
    assert holm([0.7, 0.8]) == [1, 1]


def test_compare_and_the_tables_marks(cli):
    first = demo_records("test")[0]["id"]
    other = write_lines("other.jsonl", demo_records("valid"))
    for dataset in ("demo", other):
        store("good", dataset, gold_of(4))
        store("nearly", dataset, lambda e: gold_of(1 if e.document.id == first else 4)(e))
        store("poor", dataset, gold_of(1))
    demo, second = cli("compare good poor --json").json
    assert demo["significant"]
    assert 0 < demo["interval"][0] < demo["difference"] == pytest.approx(demo["first"] - demo["second"])
    assert max(demo["adjusted_p_value"], second["adjusted_p_value"]) == 2 * demo["p_value"]
    assert (
        cli("compare good poor --json").json
        == [demo, second]
        != cli("compare good poor --json --seed 1").json
    )
    assert cli("compare good nearly --datasets other --json").json[0]["p_value"] == 1
    assert "good is better" in cli("compare poor good --metric r@5 --protocol chan").out
    assert "Did you mean 'good'" in cli("compare god poor", status=2).err
    assert "good is better" in cli("compare poor good --metric MAP").out
    assert "Unknown metric" in cli("compare good poor --metric BLEU", status=2).err
    cli("report")
    assert read_table("table2")[0]["notes"] == "not significantly below the best (nearly)"
