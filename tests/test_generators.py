"""CopyRNN and CatSeqD."""

import itertools
import random
from pathlib import Path

import numpy as np
import pytest
import torch
from bench.systems.neural.generator import CatSeqD, diversity
from bench.systems.neural.generator.network import Generator
from bench.systems.neural.generator.sequences import SEPARATOR, Source, training_pair
from bench.systems.neural.vocabulary import EOS, WordVocabulary
from helpers import DEVICES, demo_records, read_lines, read_table, training, write_dataset, write_lines

import bench
from bench.results.store import Store

KNOWN = WordVocabulary(["kelp", "reef"])


def tiny(seed=0, known=KNOWN, **settings):
    torch.manual_seed(seed)
    return Generator(CatSeqD.configure({"embedding": 8, "width": 8, "dropout": 0, **settings}), known)


def example(passage, *gold):
    return bench.Example(
        bench.Document("", "", passage), tuple(p if isinstance(p, tuple) else (p,) for p in gold)
    )


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("name", ["copyrnn", "catseqd"])
def test_it_copies_a_word_outside_its_vocabulary_and_writes_one_outside_the_text(name, device, tmp_path):
    generator = random.Random(0)
    words = ["".join(generator.choices("bcdfghklmnprt", k=7)) for _ in range(240)]
    examples = [
        example(f"{a} met the Real-{b} near {c}", f"real {b}", "ocean")
        for a, b, c in zip(*[iter(words)] * 3, strict=True)
    ]
    system = bench.load_system(name, profile="smoke", device=device, words=10, sequences=1, dropout=0)
    system.fit(training(examples, [], tmp_path, device=device))
    assert "zyzzyva" not in system.model.vocabulary.words
    found = system.extract("Quokka met the Real-Zyzzyva near Uluru", None)
    assert [phrase.text for phrase in found] == ["Real-Zyzzyva", "ocean"]


def test_the_target_has_present_phrases_in_the_texts_order_and_then_absent_ones():
    given = example("Sea-walls shelter dunes.", "kelp reef", "dune", "atoll", ("groyne", "sea wall"), "Dunes")
    source, target = training_pair(given, KNOWN, 100, 100)
    assert target[-1] == EOS
    written = Source.of(["sea", "walls", "shelter", "dunes", "."], KNOWN)
    assert source.tolist() == written.inputs.tolist()
    assert list(written.phrases(target)) == ["sea walls", "dunes", "kelp reef"]


@pytest.mark.parametrize("penalty", [0, 0.5, 1])
@pytest.mark.parametrize("seed", range(3))
def test_beam_search_equals_exhaustive_search(seed, penalty):
    """The scores come from the training loss, so decoding and training are held to one model too."""
    model = tiny(seed, beams=200, sequences=12, longest=4, length_penalty=penalty).eval()
    for parameter in model.parameters():
        parameter.data *= 3
    sources = [
        Source.of(words.split(), KNOWN)
        for words in ("reef dune reef", "tide kelp tide sand kelp kelp reef kelp reef")
    ]
    for source, found in zip(sources, model.decode(sources), strict=True):
        alphabet = [SEPARATOR, *source.ids(KNOWN.words), *source.unknown.values()]
        scored = []
        for ids in (ids for length in (1, 2, 3) for ids in itertools.product(alphabet, repeat=length)):
            if (SEPARATOR, SEPARATOR) not in itertools.pairwise((SEPARATOR, *ids, SEPARATOR)):
                loss = model.losses([source.inputs], [np.array([*ids, EOS])])["likelihood"].item()
                scored.append((-loss / (len(ids) + 1) ** penalty, list(ids)))
        best = sorted(scored, reverse=True)[:12]
        assert [hypothesis.ids for hypothesis in found] == [ids for _, ids in best]
        assert [hypothesis.score for hypothesis in found] == pytest.approx(
            [score for score, _ in best], abs=1e-4
        )


def test_orthogonality_is_the_mean_square_product_of_the_delimiters_states_alone():
    states = torch.tensor([[[1.0, 0], [9, 9], [0, 2], [3, 4]]] * 2)
    for delimits, expected in (([1, 0, 1, 0], 0), ([1, 0, 1, 1], (0 + 3**2 + 8**2) / 3), ([0, 1, 0, 0], 0)):
        # The second sequence has one phrase, and so no pair to count.
        mask = torch.tensor([delimits, [0, 0, 0, 1]], dtype=torch.bool)
        assert diversity.orthogonality(states, mask).item() == pytest.approx(expected)


def batch():
    known = WordVocabulary(["kelp", "reef", "dune", "tide", "sand"])
    pairs = [
        training_pair(example(f"{a} {b} {b}", a, b), known, 9, 9)
        for a, b in itertools.combinations(known.words, 2)
    ]
    return known, *zip(*pairs, strict=True)


def descend(model, name, sources, targets, steps):
    optimiser, values = torch.optim.Adam(model.parameters(), 0.01), []
    for _ in range(steps):
        optimiser.zero_grad()
        values.append(model.losses(sources, targets)[name])
        values[-1].backward()
        optimiser.step()
    return values[0].item(), values[-1].item()


def test_orthogonal_regularisation_drives_those_states_apart():
    known, *pairs = batch()
    before, after = descend(tiny(known=known), "orthogonality", *pairs, 80)
    assert after < before / 100


def test_semantic_coverage_teaches_the_target_encoder_to_tell_its_own_source_from_others():
    known, *pairs = batch()
    before, after = descend(tiny(known=known), "semantic_coverage", *pairs, 350)
    assert before == pytest.approx(np.log(10), abs=0.1)
    assert after < 0.1


def test_the_decoder_reads_the_target_encoder_but_does_not_train_it():
    known, *pairs = batch()
    model = tiny(known=known)
    before = model.losses(*pairs)["likelihood"]
    before.backward()
    assert not any(p.grad is not None and p.grad.any() for p in model.target_encoder.parameters())
    model.target_encoder.bias_ih.data += 1
    assert model.losses(*pairs)["likelihood"].item() != pytest.approx(before.item())


def test_copyrnn_has_neither_loss():
    known, *pairs = batch()
    assert Generator(bench.load_system("copyrnn", profile="smoke").settings, known).losses(*pairs).keys() == {
        "likelihood"
    }


@pytest.fixture
def science():
    test, valid = demo_records("test"), demo_records("valid")
    write_dataset("data/inspec", test=test[:8], valid=[*valid[:30], test[9]])
    write_dataset("data/krapivin", test=test[8:16], valid=valid[30:])
    write_dataset("data/nus", test=test[16:])
    write_dataset("data/duc", test=test)
    Path("data").chmod(0o555)
    for folder in Path("data").iterdir():
        folder.chmod(0o555)
    return "--data-dir data --profile smoke --jobs 1 --json"


@pytest.mark.figures
def test_one_model_serves_a_domain_and_further_training_changes_no_cell(cli, science, monkeypatch):
    cells = {cell["dataset"]: cell for cell in cli(f"run --systems catseqd --datasets all {science}").json}
    assert [name for name, cell in cells.items() if cell["status"] == "ok"] == ["inspec", "krapivin", "nus"]
    assert sum(path.is_dir() for path in Path("cache/models").iterdir()) == 1
    page = Path("reports/local/table2.md").read_text()
    assert "Skipped: it learns from its domain's labelled splits, and news has none" in page
    assert "learnt once for the whole domain from inspec/valid (30), krapivin/valid (26), without" in page
    assert {row["Metric"] for row in read_table("absent")} == {"F1@5", "F1@M", "R@10", "Phrases"}
    assert Path("reports/local/figures/fine-tuning.pdf").exists()

    store = Store("results/local")
    further = {
        record.dataset: {
            int(steps): lines for steps, lines in store.attachment(record, "fine-tuning").items()
        }
        for record in store.cells()
        if record.attachments
    }
    assert {name: list(points) for name, points in further.items()} == {"inspec": [4, 8], "krapivin": [4, 8]}
    assert further["inspec"][8] != read_lines(cells["inspec"]["predictions"])
    monkeypatch.setenv("BENCH_CACHE_DIR", "other-cache")
    plain = cli(
        f"run --systems catseqd --datasets inspec,krapivin {science} --set catseqd.further_datasets=[]"
    ).json
    for cell in plain:
        assert read_lines(cell["predictions"]) == read_lines(cells[cell["dataset"]]["predictions"])


def test_a_domain_with_no_labelled_split_fails_only_when_both_were_named(cli, science):
    assert "news has none" in cli(f"run --systems copyrnn --datasets duc {science}", status=1).err
    cells = cli(f"run --systems neural --datasets duc --dry-run {science}").json
    assert next(cell["plan"] for cell in cells if cell["system"] == "copyrnn").startswith("skip")


def test_a_single_file_of_a_users_own_can_train_one():
    system = bench.load_system(
        "copyrnn", profile="smoke", trained_on=write_lines("mine.jsonl", demo_records("valid"))
    )
    assert system.extract(demo_records("test")[0]["abstract"])


def test_the_large_split_is_all_that_trains_where_there_is_one(cli):
    test, valid = demo_records("test"), demo_records("valid")
    write_dataset("data/kp20k", test=test[:4], valid=valid[:20], train=[*valid[20:], test[0]]).parent.chmod(
        0o555
    )
    cli(
        "run --systems copyrnn --datasets kp20k --data-dir data --profile smoke --jobs 1",
        "--set=copyrnn.large_split=true",
    )
    store = Store("results/local")
    assert store.diagnostics(store.cells()[0])[0]["training_documents"] == len(valid[20:])
