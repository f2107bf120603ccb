"""How far each kind of precision agrees with professional indexers' grades, on TermITH-Eval.

Usage: python benchmarks/agreement.py termith.jsonl.gz [MODEL ...]

Each line of the file has `title`, `abstract`, `keywords` and, under `judged`, each system's phrases with
their grades: 2 for right, 1 for a variant and 0 for wrong.
"""

import gzip
import json
import sys
from statistics import fmean

import numpy as np
from scipy.stats import kendalltau

import bench
from bench.scoring.evaluation import Evaluator
from bench.scoring.protocols import find_protocol
from bench.scoring.selection import find_metrics

RESAMPLES = 1_000


def main(path, *models):
    with gzip.open(path, "rt", encoding="utf-8") as file:
        records = [json.loads(line) for line in file]
    judged = [(record, graded) for record in records for graded in record["judged"].values()]
    examples = [
        bench.Example(
            bench.Document(record["id"], record["title"], record["abstract"]),
            tuple((phrase,) for phrase in record["keywords"]),
            language="french",
        )
        for record, _ in judged
    ]
    lists = ([phrase for phrase, _ in graded] for _, graded in judged)
    tally = Evaluator(examples).tally(lists, find_protocol("present", "all"))
    grades = np.array([fmean(grade for _, grade in graded) for _, graded in judged])

    # A document's lists are resampled together, since they share its gold and its indexer.
    ids = np.array([record["id"] for record, _ in judged])
    groups = [np.flatnonzero(ids == record["id"]) for record in records]
    draws = np.random.default_rng(0).integers(len(groups), size=(RESAMPLES, len(groups)))
    resamples = [np.concatenate([groups[at] for at in draw]) for draw in draws]

    names = ["P@M", "R@M", "F1@M"]
    names += [f"{family}{measure}" for family in ("Partial", "Sem") for measure in ("P", "R", "F1")]
    names += ["SemP[lowercase=true]", *(f"SemP[model={model}]" for model in models)]
    print(f"{len(judged):,} lists of {len(records)} documents\n")
    print("| Metric | Kendall's τ | 95% interval |\n|---|---|---|")
    for metric in find_metrics(names):
        values = metric.evaluate(tally).by_document.round(9)
        spread = [kendalltau(values[rows], grades[rows]).statistic for rows in resamples]
        low, high = np.quantile(spread, [0.025, 0.975])
        print(f"| {metric.name} | {kendalltau(values, grades).statistic:.3f} | {low:.3f} to {high:.3f} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
