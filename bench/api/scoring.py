"""Scoring predictions that were made elsewhere."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from bench.core import defaults
from bench.core.errors import InputError
from bench.data.cards import find_card
from bench.data.loader import DatasetLoader
from bench.io.textfiles import base_name
from bench.results.imports import import_predictions
from bench.results.scored import Result, score_fields
from bench.results.store import Store
from bench.running import request
from bench.running.run import check_seeds
from bench.scoring import predictions
from bench.scoring.metrics import CUTOFFS, Tally, parse_cutoffs
from bench.scoring.protocols import find_protocol
from bench.text import matching


def score(
    source: predictions.Source,
    dataset: request.Dataset,
    *,
    protocol: str = "present",
    gold: str = "present",
    cutoffs: Iterable[int | str] = CUTOFFS,
    limit: int | None = None,
    data_dir: str | Path | None = None,
    name: str | None = None,
    results: str | Path = defaults.RESULTS,
    seed: int = 0,
) -> Result:
    """Score a file of predictions, or a mapping from ids to phrases, on a dataset's test split.

    With a `name`, they are also stored in `results` as that system's, for `report` and `compare`.
    """
    rules, names, card, loader = (
        find_protocol(protocol, gold),
        parse_cutoffs(cutoffs),
        find_card(dataset),
        DatasetLoader(data_dir),
    )
    check_seeds([seed])
    if limit is not None and limit < 1:
        raise InputError(f"--limit has to be above zero, not {limit}.")
    test = loader.test(card)
    phrases = predictions.predictions_for(source, [example.document.id for example in test.examples], limit)
    tally = Tally(map(matching.match, test.examples, phrases), rules)
    if not tally.has_gold:
        raise InputError(f"These documents of {card.name} have no {rules.gold} gold to score against.")
    if name is not None:
        import_predictions(Store(results), loader, card, name, phrases, seed)
    path = None if isinstance(source, Mapping) else Path(source).expanduser().absolute()
    return Result(
        system=name or (base_name(path) if path else "predictions"),
        dataset=card.name,
        seed=None if name is None else seed,
        profile=None,
        limit=len(phrases) if len(phrases) < len(test.examples) else None,
        status="ok",
        signature=rules.signature(card.language),
        predictions=path,
        partial=(test.shortfall,) if test.shortfall else (),
        **score_fields(tally.scores(names)),
    )
