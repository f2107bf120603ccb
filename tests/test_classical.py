"""The classical systems, through `load_system`."""

import logging
import math
import subprocess
import sys

import numpy as np
import pytest
from bench.systems.classical.kea import discretise
from bench.systems.classical.occurrences import Kept
from bench.systems.classical.pagerank import dense_pagerank, pagerank
from helpers import TEXT, training
from hypothesis import given
from hypothesis import strategies as st

import bench
from bench import text
from bench.core import registry
from bench.core.answers import distinct

CLASSICAL = registry.groups()["classical"]
RANKERS = ["tfidf", "kea", "maui", "textrank", "singlerank", "positionrank", "topicrank", "multipartiterank"]
ODD_TEXTS = ["", " \n", "Turbines", "the of and it", "?! ... --", "12 34", "a\tb\u00a0c\0"]


@pytest.fixture(scope="module", params=CLASSICAL)
def system(request):
    return bench.load_system(request.param, trained_on="demo")


def test_the_group():
    assert set(CLASSICAL) == {*RANKERS, "yake", "rakun"}


def test_at_most_k_phrases_best_first(system):
    for k in (0, 1, 3):
        found = system.extract(TEXT, k)
        assert len(found) == k
        assert [phrase.score for phrase in found] == sorted((phrase.score for phrase in found), reverse=True)
    assert system.extract(bench.Document(body=TEXT), k=3) == found


@pytest.mark.parametrize("passage", ODD_TEXTS)
def test_odd_texts_and_what_came_before_them(system, passage):
    before = system.extract(TEXT, 10)
    assert all(
        phrase.text.lower() in " ".join(passage.lower().split()) for phrase in system.extract(passage, 10)
    )
    assert system.extract(TEXT, 10) == before


@pytest.mark.parametrize("passage", ["", "the of and it", "?! ... --"])
def test_no_content_gives_no_phrases(system, passage):
    assert system.extract(passage, 10) == []


def test_order_of_documents_does_not_matter(system):
    documents = [example.document for example in bench.load_dataset("demo")]
    assert system.extract_batch(documents[::-1]) == system.extract_batch(documents)[::-1]


@pytest.mark.parametrize("space", ["\t", "\u00a0"])
def test_the_kind_of_space_does_not_matter(system, space):
    assert system.extract(TEXT.replace(" ", space), 5) == system.extract(TEXT, 5)


def test_a_saved_system_gives_the_same_phrases(system):
    system.save("saved")
    assert bench.load_system("saved").extract(TEXT) == system.extract(TEXT)


@given(st.lists(st.sampled_from([*"abÉ½ﬁ’'-/.,+# \n1", "sea ", "Walls "]), max_size=30).map("".join))
def test_own_systems_spell_phrases_as_in_the_text(system, passage):
    found = [phrase.text for phrase in system.extract(f"Sea {passage} walls", 20)]
    if system.name not in ("yake", "rakun"):
        assert all(
            "".join(phrase.split()) in "".join(text.clean(f"Sea {passage} walls").split()) for phrase in found
        )
        assert len({text.key(phrase) for phrase in found}) == len(found)


def test_an_untidy_text_gives_the_phrases_of_the_clean_one(system):
    untidy = TEXT.replace("turbines", "tur-\nbines™", 1).replace("blade", "<b>bla\xadde</b>")
    assert system.extract(untidy) == system.extract(TEXT)


@pytest.mark.parametrize("ending", ["erosion", "erosion?", "vitamin D", "the U.S", "the U.S.", "Jan"])
@pytest.mark.parametrize("opening", ["Storm", "storm"])
def test_no_phrase_leaves_its_title_or_paragraph(system, ending, opening):
    first, second = f"Coastal {ending}", f"{opening} surges hit the beach."
    for document in (bench.Document(title=first, body=second), bench.Document(body=f"{first}\n\n{second}")):
        found = [phrase.text.lower() for phrase in system.extract(document, 50)]
        assert found
        assert not [phrase for phrase in found if " storm" in phrase]


@pytest.mark.parametrize("mark", [".", "?", "!", " .", "..."])
def test_the_mark_that_ends_a_title_is_in_no_phrase_of_ours(system, mark):
    found = system.extract(bench.Document(title=f"Waves hit sea walls{mark}", body=TEXT), 50)
    assert found
    marked = {phrase for phrase, _ in found if set(phrase) & set(".?!")}
    # The yake package keeps a title's full stop, and its results stay its own.
    kept = {"hit sea walls.", "sea walls.", "walls."} if (system.name, mark) == ("yake", ".") else set()
    assert marked == kept


def test_masks_and_commands_are_no_words(system):
    found = system.extract(r"reef survey . we saw <digit> corals \leq <digit> reefs , and <digit> died .", 50)
    assert found
    assert not [phrase for phrase, _ in found if "digit" in phrase or "leq" in phrase or "#" in phrase]


def test_a_script_without_spaces_is_refused_and_never_returned(system):
    with pytest.raises(bench.InputError, match="cannot handle a script"):
        system.extract("本文提出一种基于BERT的关键词抽取方法，并在公开数据集上验证。")
    with pytest.raises(bench.UnavailableError, match="Japanese"):
        system.require_language("japanese")
    assert all(phrase.isascii() for phrase, _ in system.extract(f"潮汐涡轮机的叶片 {TEXT}", 50))


def test_the_longer_ranking_starts_with_the_systems_own_list(system):
    documents = [example.document for example in bench.load_dataset("demo")][:5]
    for document, (phrases, chosen, _) in zip(documents, system.rank_batch(documents, 5), strict=True):
        assert phrases[:chosen] == system.extract(document, 5)
        assert len({text.key(phrase.text) for phrase in phrases}) == len(phrases) > 5


@pytest.mark.parametrize("name", RANKERS)
def test_every_ranker_takes_either_kind_of_candidate(name):
    def phrases(kind):
        return {p.text for p in bench.load_system(name, trained_on="demo", candidates=kind).extract(TEXT, 99)}

    assert not any("lose" in phrase for phrase in phrases("noun-phrases"))
    assert any("measured" in phrase for phrase in phrases("ngrams"))


def test_with_ngrams_a_graph_ranker_knows_other_languages():
    with pytest.raises(bench.UnavailableError, match="English"):
        bench.load_system("singlerank", language="fr")
    system = bench.load_system("singlerank", language="fr", candidates="ngrams")
    assert (
        system.extract("L'érosion côtière menace. Il y a une érosion côtière.", 2)[1].text
        == "érosion côtière"
    )


def test_yake_and_rakun_give_their_packages_lists():
    ours = {
        name: bench.load_system(name).extract(TEXT, 30 if name == "yake" else 5) for name in ("yake", "rakun")
    }
    from rakun2 import RakunKeyphraseDetector
    from yake import KeywordExtractor

    assert ours["yake"] == distinct(
        [bench.Keyphrase(p, -s) for p, s in KeywordExtractor(top=30).extract_keywords(TEXT)], "english"
    )
    assert ours["rakun"] == RakunKeyphraseDetector({"num_keywords": 5}).find_keywords(
        TEXT, input_type="string"
    )


def test_tfidf_learns_from_a_stream_of_text_in_bounded_memory(monkeypatch):
    monkeypatch.setattr("bench.systems.classical.tfidf._MOST_KEYS", 20)
    system = bench.load_system("tfidf")
    bodies = ["海藻林恢复得很快", *(f"kelp, word{number}" for number in range(197))]
    system.fit_text(bench.Document(body=body) for body in bodies)
    assert len(system.frequencies.counts) <= 20
    assert dict(system.extract("kelp, reef")) == pytest.approx(
        {"reef": math.log2(200), "kelp": math.log2(200 / 198)}
    )


def test_tfidf_that_has_learnt_from_one_text_ranks_it_by_count():
    system, document = bench.load_system("tfidf"), bench.Document(body="A reef, some kelp, more kelp.")
    system.fit_text([document])
    assert [phrase.text for phrase in system.extract(document)] == ["kelp", "reef"]


def test_tfidf_is_count_times_smoothed_idf(tmp_path):
    system = bench.load_system("tfidf")
    with pytest.raises(bench.InputError, match="--trained-on"):
        system.extract(TEXT)
    corpus = [bench.Example(bench.Document(body=body), ()) for body in ("kelp kelp", "kelps, reef", "dune")]
    system.fit(training(corpus[:2], corpus[2:], tmp_path))
    expected = {"Kelp": 2 * math.log2(4 / 3), "gull": 2.0, "Kelp gull": 2.0, "reef": 1.0}
    assert dict(system.extract("Kelp gull. The kelps of x reef", None)) == pytest.approx(expected)


def test_graph_rankers_take_the_longest_runs_of_nouns_and_adjectives():
    found = bench.load_system("singlerank").extract(
        "We quickly measured severe blade erosion in real-time control."
    )
    assert {phrase.text for phrase in found} == {"severe blade erosion", "real-time control"}


def test_pagerank_solves_its_equation():
    sources, targets = np.array([0, 1, 1, 2, 1, 2]), np.array([1, 0, 2, 1, 2, 1])
    steps = np.array([[0, 1, 0, 0], [1 / 3, 0, 2 / 3, 0], [0, 1, 0, 0], [1 / 4] * 4])
    exact = np.linalg.solve(np.eye(4) - 0.85 * steps.T, np.full(4, 0.15 / 4))
    assert pagerank(sources, targets, np.full(4, 0.25), 0.85) == pytest.approx(exact, abs=5e-4)
    edges = np.zeros((4, 4))
    np.add.at(edges, (sources, targets), 1)
    assert dense_pagerank(edges, 0.85) == pytest.approx(exact)


def test_discretisation_cuts_where_the_class_changes_and_not_in_noise():
    values = np.arange(300.0)
    assert discretise(values, (values >= 100) & (values < 200)).tolist() == [99.5, 199.5]
    assert discretise(values, np.random.default_rng(0).random(300) < 0.3).size == 0


def test_mauis_table_of_nodes_predicts_as_the_tree_it_came_from():
    from sklearn.tree import DecisionTreeClassifier

    features = np.random.default_rng(1).random((600, 6))
    labels = features[:, 0] + features[:, 3] * features[:, 5] > 0.9
    maui, bag = (
        bench.load_system("maui", trees=1, leaf_size=5),
        np.random.default_rng(0).integers(600, size=600),
    )
    tree = DecisionTreeClassifier(criterion="entropy", min_samples_leaf=5, random_state=0).fit(
        features[bag], labels[bag]
    )
    assert maui.score(maui.learn(features, labels, 0), features) == pytest.approx(
        tree.predict_proba(features)[:, 1]
    )


def test_an_exception_inside_yake_is_raised(monkeypatch):
    monkeypatch.setattr("yake.core.yake.DataCore", lambda **_: 1 / 0)
    logging.disable(logging.CRITICAL)
    try:
        with pytest.raises(ZeroDivisionError):
            bench.load_system("yake").extract(TEXT)
    finally:
        logging.disable(logging.NOTSET)


def test_a_misspelt_setting_is_an_error():
    with pytest.raises(bench.InputError, match="Did you mean 'dedup_lim'"):
        bench.load_system("yake", dedupLim=0.5)


def test_classical_systems_load_no_torch_and_leave_logging_alone():
    program = (
        "import bench, logging, sys\n"
        f"for name in {CLASSICAL}:\n"
        f"    bench.load_system(name, trained_on='demo', device='cpu').extract({TEXT!r})\n"
        "print('torch' in sys.modules, logging.root.handlers)"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert (done.stdout, done.stderr) == ("False []\n", "")


@pytest.mark.parametrize("name", ["tfidf", "kea", "maui"])
def test_what_was_trained_before_in_a_process_changes_no_model(name, tmp_path, monkeypatch):
    examples = bench.load_dataset("demo", "valid")
    variants = [
        {},
        {"n": 1},
        {"candidates": "noun-phrases"},
        {"more_stop_words": ["tidal", "model"]},
        {"language": "fr"},
    ]

    def phrases(settings):
        system = bench.load_system(name, **settings)
        system.fit(training(examples, [], tmp_path))
        return system.extract_batch([example.document for example in examples], None)

    in_turn = list(map(phrases, variants))
    monkeypatch.setattr("bench.systems.classical.occurrences.MOST_KEPT", 0)
    monkeypatch.setattr("bench.systems.classical.tfidf._KEPT", Kept())
    assert in_turn == list(map(phrases, variants))
    assert len(set(map(repr, in_turn))) == len(variants)
