"""How time and memory grow with the number of documents, their size, and a pretraining corpus."""

from measuring import command, show, texts, write_abstracts

_ON_PAPERS = ("tfidf", "maui", "singlerank", "multipartiterank", "yake", "rakun", "keybert", "blendrank")
_ON_PAPERS += ("tntkid", "copyrnn", "spanrank")


def _figures(*costs):
    return [figure for cost in costs for figure in (f"{cost.seconds:.1f}", f"{cost.megabytes:,}")]


def documents(options, folder):
    rows = []
    for systems, count in (("classical", 20_000), ("singlerank", 20_000), ("singlerank", 200_000)):
        data = write_abstracts(folder / f"d{count}.jsonl", count)
        line = f"run --systems {systems} --results {systems}{count} --datasets"
        rows.append([f"`{systems}` on {count:,} abstracts", *_figures(command(folder, line, data))])
    show("`bench run`, with reports", ["Work", "Seconds", "MB"], rows)


def sizes(options, folder):
    """One document of whole papers in a row. A single paper has about 50 KB."""
    passage, rows, lengths = "\n\n".join(texts("semeval-full", "test")), [], (50_000, 500_000, 1_000_000)
    for size in lengths:
        (folder / f"{size}.txt").write_text(passage[:size], "utf-8")
    for system in _ON_PAPERS:
        command(folder, f"train --system {system} --dataset demo --profile smoke --out {system}.model")
        costs = (command(folder, f"extract --system {system}.model {size}.txt") for size in lengths)
        rows.append([f"`{system}`", *_figures(*costs)])
    header = [part for size in lengths for part in (f"{size // 1000:,} KB: seconds", "MB")]
    show("`bench extract`, one document", ["System", *header], rows)


def pretraining(options, folder):
    rows = []
    for count in (80_000, 240_000):
        corpus = write_abstracts(folder / f"c{count}.jsonl", count)
        line = (
            f"train --system tntkid --dataset demo --profile smoke --out m{count} --corpus demo={corpus.name}"
        )
        rows.append([f"{count:,} abstracts", *_figures(command(folder, line))])
    show("Pretraining a `smoke` TNT-KID", ["Corpus", "Seconds", "MB"], rows)
