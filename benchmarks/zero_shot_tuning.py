"""Choose blendrank's coefficients and SAMRank's head on validation splits, with no test document in them.

    python benchmarks/zero_shot_tuning.py blendrank --krapivin science.jsonl.xz --semeval SemEval2010.zip
    python benchmarks/zero_shot_tuning.py multilingual
    python benchmarks/zero_shot_tuning.py samrank --weights google-bert/bert-base-uncased

docs/zero-shot.md says what the two files are. Each command takes two or three minutes on one core.
"""

import argparse
import json
import lzma
import re
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from bench.systems.common import encoders, hub
from bench.systems.zero_shot import samrank
from bench.systems.zero_shot.base import BERT
from bench.systems.zero_shot.blendrank import COEFFICIENTS, MULTILINGUAL_COEFFICIENTS, BlendRank
from bench.systems.zero_shot.blendrank.selection import choose
from bench.systems.zero_shot.pieces import Splitter
from measuring import show
from scipy.optimize import minimize

import bench
from bench.data.leakage import HeldOut
from bench.scoring.evaluation import Evaluator
from bench.scoring.protocols import find_protocol

TEST_SETS = ["inspec", "krapivin", "nus", "semeval", "duc", "kdd", "www", "kp20k"]
TEST_SETS += [f"zs-{name}" for name in ("inspec", "semeval2017", "semeval2010", "duc", "krapivin", "nus")]
TEST_SETS += ["csl", "ng"]
OPENING_WORDS = 460
"""Four of the six zero-shot sets hold the opening of a long text, at about this length."""


def validation_splits(*names):
    tests = HeldOut(example.document for name in TEST_SETS for example in bench.load_dataset(name))
    return [[own for own in bench.load_dataset(name, "valid") if own.document not in tests] for name in names]


def openings(examples, texts):
    """Give validation papers the start of their full texts, with no title, in place of their abstracts."""
    return [
        replace(example, document=bench.Document(body=" ".join(texts[name].split()[:OPENING_WORDS])))
        for example in examples
        if (name := example.document.id) in texts
    ]


def krapivin_texts(path):
    with lzma.open(path, "rt", encoding="utf-8") as file:
        return {paper["id"]: paper["abstract"].removeprefix("Abstract") for paper in map(json.loads, file)}


def semeval_texts(path, examples):
    """Join each abstract to its paper's introduction. That leaves out the authors' list of keywords."""
    texts = {}
    with zipfile.ZipFile(path) as archive:
        for example in examples:
            paper = archive.read(f"SemEval2010/docsutf8/{example.document.id}.txt").decode()
            if heading := re.search(r"(?im)^\s*1\.?\s+(introduction|motivation|background).*$", paper):
                texts[example.document.id] = f"{example.document.body} {paper[heading.end() :]}"
    return texts


def f1(evaluator, lists, protocol):
    phrases = [[phrase.text for phrase in found] for found in lists]
    return evaluator.scores(phrases, find_protocol(protocol), "F1@10")["F1@10"]


class Measured:
    """A validation set, with blendrank's features of each candidate."""

    def __init__(self, system, examples, weight, names=COEFFICIENTS):
        examples = [example for example in examples if system.candidates(example.document)]
        self.candidates = [system.candidates(example.document) for example in examples]
        self.features = [system.features(candidates, names) for candidates in self.candidates]
        golds = [example.all_gold_keys() for example in examples]
        self.is_gold = [
            np.array([key in gold for key in candidates.by_key], dtype=float)
            for candidates, gold in zip(self.candidates, golds, strict=True)
        ]
        self.evaluator, self.weight = Evaluator(examples), weight
        # A hit adds 2 / (gold + phrases returned) to F1@10, so that is what a gold phrase counts for.
        self.worth = 2 * weight / sum(len(example.gold) + 10 for example in examples)

    def loss(self, coefficients):
        """Give the gold's cross-entropy under a softmax over each document's candidates, and its gradient."""
        loss, gradient = 0.0, 0.0
        for features, is_gold in zip(self.features, self.is_gold, strict=True):
            scores = features @ coefficients
            scores -= np.logaddexp.reduce(scores)
            loss -= is_gold @ scores
            gradient += (is_gold.sum() * np.exp(scores) - is_gold) @ features
        return self.worth * loss, self.worth * gradient

    def f1(self, coefficients, penalty):
        pairs = zip(self.candidates, self.features, strict=True)
        lists = [choose(candidates, features @ coefficients, penalty, 10) for candidates, features in pairs]
        return f1(self.evaluator, lists, "sifrank")


def fit(sets, without=(), names=COEFFICIENTS):
    def loss(coefficients):
        losses, gradients = zip(*(measured.loss(coefficients) for measured in sets), strict=True)
        return sum(losses), sum(gradients)

    bounds = [(0, 0) if name in without else (None, None) for name in names]
    return minimize(loss, np.zeros(len(bounds)), jac=True, bounds=bounds, method="L-BFGS-B").x.round(2)


def tune_blendrank(arguments):
    inspec, krapivin, semeval, kp20k = validation_splits("inspec", "krapivin", "semeval", "kp20k")
    system = BlendRank()
    # The weights mirror the six sets: three have many keyphrases from indexers, and three are long papers.
    sets = {
        "Inspec": Measured(system, inspec[:1000], 3),
        "Krapivin, openings": Measured(
            system, openings(krapivin[300:900], krapivin_texts(arguments.krapivin)), 1.5
        ),
        "SemEval, openings": Measured(
            system, openings(semeval, semeval_texts(arguments.semeval, semeval)), 1.5
        ),
        "Krapivin": Measured(system, krapivin[:300], 0.5),
        "KP20k": Measured(system, kp20k[:300], 0.5),
    }

    def row(coefficients, penalty):
        scores = [measured.f1(coefficients, penalty) for measured in sets.values()]
        return [*scores, np.average(scores, weights=[measured.weight for measured in sets.values()])]

    fitted = fit(sets.values())
    rows = {penalty: row(fitted, penalty) for penalty in (0, 0.4, 0.8, 1.2)}
    penalty = max(rows, key=lambda penalty: rows[penalty][-1])
    rows = {f"overlap_penalty={penalty}": scores for penalty, scores in rows.items()}
    rows["Without the model"] = row(
        fit(sets.values(), ("attention", "one_word_attention", "share", "cosine")), penalty
    )
    show(
        "Coefficients",
        ["Feature", "Fitted", "In use"],
        zip(COEFFICIENTS, fitted, COEFFICIENTS.values(), strict=True),
    )
    show(
        "F1@10 on validation documents",
        ["", *(f"{name} ({len(measured.features)})" for name, measured in sets.items()), "Weighted mean"],
        [[label, *(f"{score:.4f}" for score in scores)] for label, scores in rows.items()],
    )


def tune_multilingual(_):
    csl, ng, inspec, kp20k = validation_splits("csl", "ng", "inspec", "kp20k")
    names = MULTILINGUAL_COEFFICIENTS
    # English is read as if it had no tagger, so that the weights suit more than two kinds of text.
    english = BlendRank(weights=hub.MULTILINGUAL, candidates="ngrams")
    sets = {
        "CSL": Measured(bench.load_system("blendrank", language="zh"), csl[:500], 1, names),
        "NG": Measured(bench.load_system("blendrank", language="ru"), ng[:120], 1, names),
        "Inspec": Measured(english, inspec[:150], 0.25, names),
        "KP20k": Measured(english, kp20k[:200], 0.5, names),
    }
    fitted = fit(sets.values(), names=names)
    rows = {"With the model": fitted}
    rows["Without the model"] = fit(sets.values(), ("attention", "one_word_attention", "share"), names)
    show("Coefficients", ["Feature", "Fitted", "In use"], zip(names, fitted, names.values(), strict=True))
    penalty = english.settings.overlap_penalty
    show(
        "F1@10 on validation documents",
        ["", *sets],
        [
            [label, *(f"{own.f1(found, penalty):.3f}" for own in sets.values())]
            for label, found in rows.items()
        ],
    )


@torch.inference_mode()
def tune_samrank(arguments):
    examples = validation_splits("inspec")[0][: arguments.documents]
    folder, system = hub.fetch(arguments.weights), samrank.SamRank()
    config, tokenizer = encoders.load_config(folder), encoders.load_tokenizer(folder)
    splitter = Splitter(tokenizer, min(system.settings.context, encoders.context_of(config, tokenizer)))
    model = encoders.load_model(
        folder, config, dtype=encoders.precision("cpu", mixed=True), attention="eager"
    )
    lists = {}
    for example in examples:
        candidates, pieces = system.candidates(example.document), splitter.split(example.document.text)
        parts = []
        for window in pieces.windows(splitter.room):
            layers = model(
                torch.tensor([splitter.wrap(pieces.ids[window])]), output_attentions=True
            ).attentions
            scores = np.array(
                [samrank.piece_scores(head) for head in torch.cat(layers, 1)[0].float().numpy()]
            )
            parts.append(scores[:, len(splitter.before) :][:, : window.stop - window.start])
        occurrences = samrank.Occurrences(candidates, pieces, splitter.room)
        for number, scores in enumerate(np.concatenate(parts, axis=1)):
            found = candidates.best(occurrences.scores(scores).tolist(), 10)
            lists.setdefault(divmod(number, config.num_attention_heads), []).append(found)
    evaluator = Evaluator(examples)
    ranked = sorted(((f1(evaluator, own, "samrank"), *head) for head, own in lists.items()), reverse=True)
    rows = [[layer + 1, head + 1, f"{score:.4f}"] for score, layer, head in ranked[:5]]
    show(
        f"The best heads on {len(examples)} of Inspec's validation documents",
        ["Layer", "Head", "F1@10"],
        rows,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(required=True)
    command = commands.add_parser("blendrank", help="Fit blendrank's coefficients.")
    command.add_argument("--krapivin", type=Path, required=True, help="The full texts of Krapivin's papers.")
    command.add_argument("--semeval", type=Path, required=True, help="The full texts of SemEval's papers.")
    command.set_defaults(tune=tune_blendrank)
    command = commands.add_parser("multilingual", help="Fit blendrank's coefficients for other languages.")
    command.set_defaults(tune=tune_multilingual)
    command = commands.add_parser("samrank", help="Choose SAMRank's attention head.")
    command.add_argument("--weights", default=BERT, help="The model.")
    command.add_argument("--documents", type=int, default=500, help="How many documents to choose on.")
    command.set_defaults(tune=tune_samrank)
    chosen = parser.parse_args()
    chosen.tune(chosen)
