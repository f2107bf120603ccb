"""What the figures plot, against values that are worked out here from the stored files."""

import shutil
from importlib import import_module
from statistics import harmonic_mean, mean

import numpy as np
import pytest
from helpers import ROOT, store, write_lines

import bench
from bench.api.reporting import open_result_set
from bench.papers import catalogue
from bench.reporting.context import Context
from bench.results.store import Store
from bench.scoring.protocols import find_protocol

REFERENCE = ROOT / "results/reference"
DATASETS = ["inspec", "nus", "semeval"]


def plot(name, results="results/local", **options):
    context = Context(open_result_set(results, None), catalogue(), find_protocol(), **options)
    return import_module(catalogue().figures[name]).draw(context).figure.axes[0]


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sample")
    shutil.copytree(REFERENCE / "datasets", folder / "datasets")
    for place in (
        f"cells/{data}/{system}" for data in DATASETS for system in ("tntkid", "catseqd", "transkp")
    ):
        shutil.copytree(REFERENCE / place, folder / place)
    return folder


def cell(results, label, dataset):
    return next(
        record for record in Store(results).cells() if (record.label, record.dataset) == (label, dataset)
    )


def scores(results, metric="F1@10", **options):
    return bench.scores(results, metric, **options).set_index(["system", "dataset"])["value"]


def test_keyword_count_and_overlap_plot_the_gap_against_each_datasets_facts(sample):
    f1 = scores(sample)
    gaps = [f1["tntkid", name] - f1["catseqd", name] for name in DATASETS]
    records = [Store(sample).dataset(name, cell(sample, "tntkid", name).data_hash) for name in DATASETS]
    tests = [next(split for split in record.statistics if split.split == "test") for record in records]
    for name, across in (
        ("keyword-count", [test.present / test.documents for test in tests]),
        ("overlap", [100 * record.overlap.share for record in records]),
    ):
        np.testing.assert_allclose(plot(name, sample).collections[0].get_offsets(), np.c_[across, gaps])


def test_a_published_rival_is_subtracted_from_our_score_under_its_papers_protocol(sample):
    ours = scores(sample, protocol="tntkid")
    figures = catalogue().tables["table2"].paper.figures()
    theirs = {f.dataset: f.value for f in figures if (f.system, f.metric) == ("yake", "F1@10")}
    axes = plot("keyword-count", sample, pair=("tntkid", "yake"))
    expected = [ours["tntkid", name] - theirs[name] for name in DATASETS]
    np.testing.assert_allclose(axes.collections[0].get_offsets()[:, 1], expected)
    assert "YAKE (published)" in axes.get_ylabel()


def test_quality_speed_plots_the_mean_score_against_the_harmonic_mean_speed(sample):
    tuned = scores(sample, "F1@T")
    expected = [
        (
            harmonic_mean([cell(sample, label, name).timings.documents_per_second for name in DATASETS]),
            mean(tuned[label]),
        )
        for label in ("catseqd", "tntkid", "transkp")
    ]
    np.testing.assert_allclose(plot("quality-speed", sample).collections[0].get_offsets(), expected)


def test_loss_and_attention_plot_the_stored_diagnostics(sample):
    (fold,) = Store(sample).diagnostics(cell(sample, "transkp", "inspec"))
    np.testing.assert_allclose(plot("loss", sample).lines[0].get_xydata(), fold["loss"])
    (fold,) = Store(sample).diagnostics(cell(sample, "tntkid", "semeval"))
    *heads, uniform = (line.get_ydata() for line in plot("attention-diagonal", sample).lines)
    np.testing.assert_allclose(np.nan_to_num(heads), fold["attention"]["diagonal"])
    np.testing.assert_allclose(uniform[:3], [1, 1 / 2, 1 / 3])


def test_fine_tuning_plots_each_stage_as_its_predictions_score():
    results = ROOT / "tests/stored/0.1.0/results"
    (record,) = (record for record in Store(results).cells() if record.attachments)
    stages = {"0": Store(results).predictions(record)} | Store(results).attachment(record, "fine-tuning")
    expected = [
        (int(steps), bench.score({line["id"]: line["keyphrases"] for line in lines}, "demo").scores["F1@10"])
        for steps, lines in stages.items()
    ]
    assert len(expected) > 1
    np.testing.assert_allclose(plot("fine-tuning", results).lines[0].get_xydata(), expected)


def test_agreement_and_keyword_positions_on_a_worked_example():
    texts = ["kelp reef dune kelp", "gull kelp"]
    data = write_lines("sea.jsonl", [{"text": text, "keywords": ["kelp", "whale"]} for text in texts])
    for name, phrases in {"a": ["kelp", "reef"], "b": ["Kelps", "dune", "gull"], "c": ["reef"]}.items():
        store(name, data, lambda _, phrases=phrases: phrases)
    shares = plot("agreement").collections[0].get_array()
    assert shares.compressed().tolist() == [25, 50, 0]
    counts = plot("keyword-positions").patches[0].get_data().values
    assert (counts[:4].tolist(), counts.sum()) == ([1, 1, 0, 1], 3)
