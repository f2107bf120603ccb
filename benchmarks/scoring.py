"""`bench score` beside evaluate_prediction.py of kenchan0226/keyphrase-generation-rl, and `bench table`."""

from pathlib import Path

from measuring import beside, command, python, show, write_abstracts

import bench
from bench import text

DOCUMENTS = 20_000
REFERENCE = Path(__file__).absolute().parents[1] / "results/reference"


def scoring(options, folder):
    """Both get ten of TfIdf's phrases for each document. The peer gets its files already tokenised."""
    data = write_abstracts(folder / "abstracts.jsonl", DOCUMENTS)
    examples = bench.load_dataset(data)
    found = bench.load_system("tfidf", trained_on="krapivin").extract_batch([e.document for e in examples])

    def write(name, lines, separator=";"):
        joined = (separator.join(" ".join(text.tokens(p.replace(";", ","))) for p in line) for line in lines)
        (folder / name).write_text("".join(f"{line}\n" for line in joined), "utf-8")
        return folder / name

    predictions = write("predictions.txt", ([phrase.text for phrase in own] for own in found))
    ours, theirs = (
        command(folder, "score", predictions, "--dataset", data, "--protocol", "chan", repeats=3),
        None,
    )
    if (script := options.peers / "keyphrase-generation-rl/evaluate_prediction.py").exists():
        files = {
            "pred_file_path": predictions,
            "src_file_path": write(
                "source.txt", (e.document.text.partition(" ")[::2] for e in examples), " <eos> "
            ),
            "trg_file_path": write("gold.txt", ([forms[0] for forms in e.gold] for e in examples)),
            "exp_path": folder,
            "filtered_pred_path": folder,
        }
        arguments = [part for name, path in files.items() for part in (f"-{name}", path)]
        theirs = python(folder, script, *arguments, "-disable_extra_one_word_filter").seconds
    rows = [[f"Scoring {DOCUMENTS:,} documents", *beside(ours.seconds, theirs, ".1f", rate=False)]]
    show("Scoring, in seconds", ["Work", "Ours", "evaluate_prediction.py", "Ratio"], rows)


def tables(options, folder):
    """Tables of the reference results, each from a fresh process with an empty cache."""
    lines = [
        "table",
        "table table2",
        "table --systems maui,tntkid,spanrank --datasets inspec,nus --metrics F1@5,F1@15,MAP --format tex",
        "table --systems maui,tntkid,spanrank --datasets inspec,nus --metrics PartialF1",
    ]
    costs = {f"`bench {line}`": command(folder, line, "--results", REFERENCE, repeats=3) for line in lines}
    program = f"import bench; bench.scores({str(REFERENCE)!r})"
    costs["Python: `bench.scores`, 16 metrics"] = python(folder, "-c", program, repeats=3)
    rows = [[name, f"{cost.seconds:.1f}", f"{cost.megabytes:,}"] for name, cost in costs.items()]
    show("Tables of the reference results", ["Work", "Seconds", "MB"], rows)
