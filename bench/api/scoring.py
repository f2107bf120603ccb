"""Scoring predictions that were made elsewhere."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from bench.core import defaults
from bench.core.errors import InputError
from bench.data.cards import find_card
from bench.data.loader import DatasetLoader
from bench.io.streams import base_name
from bench.results.imports import find_lengths, import_predictions
from bench.results.scored import Result, score_fields
from bench.results.store import Store
from bench.running import request
from bench.scoring.evaluation import Evaluator, score_tally
from bench.scoring.predictions import Source, predictions_for
from bench.scoring.predictions.alignment import require_own_documents
from bench.scoring.protocols import find_protocol
from bench.scoring.selection import Metrics, at_cutoffs, find_metrics
from bench.scoring.tally import Tally


def score(
    source: Source,
    dataset: request.Dataset,
    *,
    protocol: str = "present",
    gold: str | None = None,
    metrics: Metrics | None = None,
    cutoffs: Iterable[int | str] | None = None,
    limit: int | None = None,
    data_dir: str | Path | None = None,
    name: str | None = None,
    results: str | Path = defaults.RESULTS,
    seed: int = 0,
    field: str | None = None,
    phrase_separator: str | None = None,
    stemmed_predictions: bool = False,
    unchecked: bool = False,
) -> Result:
    """Score predictions on a dataset's test split.

    Args:
        source: A file of predictions in any form of docs/files.md, or a mapping from ids to phrases.
        dataset: A name, a path, or what `bench.dataset` returns.
        protocol: The scoring protocol.
        gold: "present", "absent" or "all". The default is the protocol's.
        metrics: The metrics, such as ["F1@5", "MAP"]. The default is that of a run.
        cutoffs: Numbers, "M" or "O", each of which stands for precision, recall and F1 at that cut-off.
        limit: Score only this many of the first documents.
        data_dir: Where datasets are kept.
        name: Also store the predictions in `results` as this system's, for `report` and `compare`.
        results: The results folder.
        seed: With `name`, which of several runs these predictions are.
        field: The field or column that holds the phrases, where its name is not a usual one.
        phrase_separator: What stands between the phrases in a string, where the file leaves it in doubt.
        stemmed_predictions: The phrases are stemmed already. Where that is plain, it need not be said.
        unchecked: Score the phrases even if they seem to belong to other documents.

    Example:
        >>> bench.score("theirs.txt", "inspec", protocol="chan").scores["F1@5"]
    """
    rules, card, loader = find_protocol(protocol, gold), find_card(dataset), DatasetLoader(data_dir)
    wanted = find_metrics(metrics) if metrics is not None or cutoffs is None else []
    if cutoffs is not None:
        listed = cutoffs.split(",") if isinstance(cutoffs, str) else cutoffs
        wanted = find_metrics([*at_cutoffs(listed), *wanted])
    request.check_seeds([seed])
    if limit is not None and limit < 1:
        raise InputError(f"--limit has to be above zero, not {limit}.")
    test, path = loader.test(card), None if isinstance(source, Mapping) else Path(source).expanduser()
    given = predictions_for(
        source, test.examples, limit, field=field, separator=phrase_separator, stemmed=stemmed_predictions
    )
    examples = test.examples[:limit]
    evaluator, lengths = Evaluator(examples), find_lengths(given, path)
    matches = evaluator.match(zip(given.rankings, map(len, given.lists), strict=True), *lengths)
    if not (unchecked or given.from_run):
        require_own_documents(matches, given.places, examples, evaluator.texts, absent=rules.gold == "absent")
    tally = Tally(matches, rules)
    if not tally.has_gold:
        kind = "gold" if rules.gold == "all" else f"{rules.gold} gold"
        raise InputError(f"These documents of {card.name} have no {kind} to score against.")
    scores = score_tally(tally, wanted)
    if name is not None:
        import_predictions(Store(results), loader, card, name, list(matches.answers()), lengths, seed)
    return Result(
        system=name or (base_name(path) if path else "predictions"),
        dataset=card.name,
        seed=None if name is None else seed,
        profile=None,
        limit=len(examples) if len(examples) < len(test.examples) else None,
        status="ok",
        signature=scores.signature,
        predictions=path and path.absolute(),
        partial=(test.shortfall,) if test.shortfall else (),
        **score_fields(scores),
    )
