"""Loading what a system's `learns_from` asks for on one dataset."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from bench.core.errors import UnavailableError
from bench.core.training import LearnsFrom
from bench.data.cards import Card
from bench.data.domain import Domain, domain_name, load_domain
from bench.data.folds import Learning
from bench.data.loader import AbsentError, DatasetLoader


class TrainingData(NamedTuple):
    learning: Learning | None
    domain: Domain | None
    afterwards: Learning | None = None


def load_training_data(
    loader: DatasetLoader,
    card: Card,
    wanted: LearnsFrom,
    corpora: Mapping[str, Sequence[Path]],
    *,
    tested: bool = True,
) -> TrainingData:
    """Raise `UnavailableError` if a part of it cannot be had, so that nothing learns from less in silence.

    A model that is not to be `tested` may learn from a lone file of documents in place of a domain.
    """
    domain = None
    if wanted.domain:
        own_corpora = corpora.get(domain_name(card), ()) if wanted.domain == "text" else ()
        domain = load_domain(loader, card, tuple(own_corpora), large=wanted.large_domain)
    if wanted.dataset:
        learning = Learning.load(loader, card, wanted.large_splits)
        if domain and wanted.domain == "labels" and not domain.streams:
            # A domain that has only this dataset's own split adds nothing to it.
            domain = domain if any(split.name != learning.description for split in domain.splits) else None
        return TrainingData(learning, domain)
    if domain is None and not tested:
        return TrainingData(Learning.load(loader, card), None)
    if domain is None:
        raise UnavailableError(
            f"it learns from its domain's labelled splits, and {domain_name(card)} has none",
            "Put one in the data folder, or give a dataset of your own a valid split.",
        )
    if card.name in wanted.afterwards and card.learning_split():
        with suppress(AbsentError):  # The cell's own scores do not depend on it.
            return TrainingData(None, domain, Learning.load(loader, card))
    return TrainingData(None, domain)
