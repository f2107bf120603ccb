"""Making a dataset's record: all that scoring and reports need of it, without its text."""

from collections import Counter
from contextlib import suppress
from pathlib import Path

from bench import text
from bench.core import progress
from bench.core.documents import Example
from bench.data.cards import Card
from bench.data.folds import Learning
from bench.data.loader import DatasetLoader
from bench.data.statistics import Statistics, local_statistics
from bench.data.whereabouts import remember
from bench.io import files
from bench.results.dataset_records import DatasetRecord, DocumentRecord, GoldRecord, Overlap
from bench.results.store import DamagedError, Store
from bench.scoring.evaluation import gold_spellings

_DESCRIPTION = {"name", "domain", "caveat", "benchmark"}


def record_dataset(store: Store, loader: DatasetLoader, card: Card) -> None:
    """Store the record, unless one made from the same files, or from more of them, is there."""
    card = card.trained_on(card)  # The record is the dataset's own, whatever a run's systems learn from.
    test = loader.test(card)
    remember(loader, card)
    inputs = {
        f"{owner.name}/{name}": loader.cache.digest(path)
        for owner, name in card.used_splits()
        if (path := loader.local_path(owner, name))
    }
    titles = {card.origin: card.title or card.name}
    with suppress(DamagedError):
        stored = store.dataset(card.name, test.hash)
        titles = stored.titles | titles
        if (
            stored.matching == text.VERSION
            and inputs.items() <= stored.inputs.items()
            and stored.titles == titles
            and stored.model_dump(include=_DESCRIPTION) == card.model_dump(include=_DESCRIPTION)
        ):
            return
    store.put_dataset(
        DatasetRecord(
            **card.model_dump(include=_DESCRIPTION),
            title=titles[card.origin],
            titles=titles,
            data_hash=test.hash,
            matching=text.VERSION,
            inputs=inputs,
            statistics=_statistics(loader, card, inputs),
            overlap=_overlap(Learning.load(loader, card)) if Learning.at_hand(loader, card) else None,
            documents=list(map(_document, test.examples)),
        )
    )


def _statistics(loader: DatasetLoader, card: Card, inputs: dict[str, str]) -> list[Statistics]:
    """Measure the splits at hand. A large one takes minutes, so then the figures are cached."""
    if not (card.is_large("train") and loader.local_path(card, "train")):
        return local_statistics(loader, card)

    def build(folder: Path, _: Path) -> None:
        with progress.activity(f"measuring {card.name}/train, which takes minutes once"):
            measured = local_statistics(loader, card)
        files.write_json(folder / "splits.json", [each.model_dump() for each in measured])

    folder = loader.cache.get("statistics", [card.key, inputs, text.VERSION], build)
    return [Statistics(**fields) for fields in files.read_json(folder / "splits.json")]


def _document(example: Example) -> DocumentRecord:
    keyed = example.document.keyed_text(example.language)
    gold = (
        GoldRecord(forms, tuple(sorted({at for form in forms for at in keyed.positions(form)})), spellings)
        for forms, spellings in zip(example.gold_keys(), gold_spellings(example), strict=True)
    )
    return DocumentRecord(example.document.id, len(keyed), tuple(gold))


def _overlap(learning: Learning) -> Overlap | None:
    # Under cross-validation a phrase has to be gold in some other document than its own.
    training, own = (learning.unseen(), 0) if learning.split else (learning.test.examples, 1)
    uses = Counter(key for example in training for key in example.all_gold_keys())
    known = [any(uses[key] > own for key in forms) for e in learning.test.examples for forms in e.gold_keys()]
    name = learning.split.name if learning.split else f"the rest of {learning.test.name}"
    return Overlap(training=name, share=sum(known) / len(known)) if known else None
