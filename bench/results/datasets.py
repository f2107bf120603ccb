"""Making a dataset's record: all that scoring and reports need of it, without its text."""

from collections import Counter
from contextlib import suppress

from bench import text
from bench.core.documents import Example
from bench.data.cards import Card
from bench.data.folds import Learning
from bench.data.loader import DatasetLoader
from bench.data.statistics import local_statistics
from bench.io import files
from bench.results.dataset_records import DatasetRecord, DocumentRecord, GoldRecord, Overlap
from bench.results.store import DamagedError, Store
from bench.scoring.evaluation import gold_spellings

_DESCRIPTION = {"name", "domain", "caveat", "benchmark"}


def record_dataset(store: Store, loader: DatasetLoader, card: Card) -> None:
    """Store the record, unless one made from the same files, or from more of them, is there."""
    test, learning = loader.test(card), card.learning_split()
    inputs = {
        f"{owner.name}/{name}": files.path_digest(path)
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
    at_hand = learning is None or loader.local_path(*learning)
    store.put_dataset(
        DatasetRecord(
            **card.model_dump(include=_DESCRIPTION),
            title=titles[card.origin],
            titles=titles,
            data_hash=test.hash,
            matching=text.VERSION,
            inputs=inputs,
            statistics=local_statistics(loader, card),
            overlap=_overlap(Learning.load(loader, card)) if at_hand else None,
            documents=list(map(_document, test.examples)),
        )
    )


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
