"""Extraction in other languages, and with the user's own stop words."""

from pathlib import Path

import pytest
from bench.systems.common import hub
from bench.systems.common.words import spell, split_compounds, split_words
from helpers import TEXT, phrases_of, read_table, write_dataset, write_system
from hypothesis import given
from hypothesis import strategies as st

import bench
from bench import text
from bench.core.registry import Recipe
from bench.results.store import Store

CHINESE = "叶片侵蚀使潮汐涡轮机的效率逐年下降。我们用BERT模型预测叶片侵蚀，并在公开数据集上验证。"
JAPANESE = "潮流タービンの羽根は砂によって少しずつ削られていきます。"
ENCODERS = ["keybert", "blendrank", "spanrank"]


@pytest.fixture
def chinese():
    topics = ["海藻", "珊瑚", "潮汐", "台风", "冰川", "森林", "沙漠", "湖泊"]
    records = [
        {
            "title": f"{topic}生态的研究",
            "text": f"我们观察了{topic}生态，{CHINESE}",
            "keywords": [f"{topic}生态"],
        }
        for topic in topics
    ]
    return bench.dataset(write_dataset("zh", test=records[:2], train=records[2:]), language="zh")


@pytest.fixture
def load(tiny_bert):
    """Load any kind of system, with a stand-in for its encoder."""

    def loaded(name, **options):
        model = {"weights": str(tiny_bert), "profile": "smoke"} if name in ENCODERS else {}
        return bench.load_system(name, **model, **options)

    return loaded


@pytest.mark.parametrize("split", [split_words, split_compounds])
@given(st.text("叶片侵蚀的潮汐涡轮机，。 aB3-.の", max_size=30))
def test_chinese_words_spell_the_text_and_have_its_key(split, passage):
    tokens = split(text.clean(passage), "chinese")
    assert spell(tokens) == " ".join(text.clean(passage).split())
    assert " ".join(filter(None, (token.key for token in tokens))) == text.key(passage, "chinese")


@pytest.mark.parametrize("name", ["tfidf", "kea", "maui", *ENCODERS])
def test_chinese_phrases_are_words_of_the_text_and_never_clauses(load, chinese, name):
    system = load(name, trained_on=chinese)
    found = [phrase.text for phrase in (system.rank([CHINESE])[0] if name == "spanrank" else [])]
    found += [phrase.text for phrase in system.extract(CHINESE, 99)]
    assert {"叶片", "涡轮机", "BERT"} <= set(found)
    assert all(phrase in CHINESE and not {"，", "。"} & set(phrase) for phrase in found)
    assert not any(phrase.startswith(("的", "我们")) or phrase.endswith("的") for phrase in found)
    with pytest.raises(bench.InputError, match="cannot handle a script"):
        system.extract(JAPANESE)


def test_the_command_extracts_from_chinese_and_says_how_when_the_language_is_left_out(cli):
    found = cli("extract --system tfidf --language zh - --json", stdin=CHINESE).json
    assert "叶片侵蚀" in found["keyphrases"][:3]
    refused = cli("extract --system tfidf -", stdin=CHINESE, status=1)
    assert "--language zh" in refused.err


def test_a_system_that_cannot_segment_chinese_is_skipped_with_the_reason(chinese):
    results = {result.system: result for result in bench.run("classical", chinese, reports=None)}
    assert {name for name, result in results.items() if result.status == "ok"} == {"tfidf", "kea", "maui"}
    assert (results["yake"].status, results["yake"].reason) == ("skipped", "yake cannot handle Chinese")
    assert results["tfidf"].scores["R@10"] == 1


@pytest.mark.parametrize("name", ENCODERS)
@pytest.mark.parametrize("language", ["french", "russian", "chinese"])
def test_an_encoder_is_multilingual_for_other_languages_unless_one_is_named(name, language):
    system = Recipe(name, "cpu", language=language).build()
    assert system.settings.weights == hub.MULTILINGUAL
    system.require_language(language)
    assert Recipe(name, "cpu").build().settings.weights != hub.MULTILINGUAL
    assert Recipe(name, "cpu", {"weights": "some/other"}, language).build().settings.weights == "some/other"


def test_a_system_with_settings_for_a_language_stays_one_column_and_each_cell_records_its_own(chinese):
    system = write_system(
        """
        class Own(bench.Settings):
            word: str = "kelp"
        settings = Own()
        @classmethod
        def language_settings(cls, language, profile):
            return {"word": "海藻生态"} if language == "chinese" else {}
        def extract(self, doc, k):
            return [self.settings.word]
        """
    )
    english, other = bench.run(system, ["demo", chinese])
    assert (phrases_of(english)[0], phrases_of(other)[0]) == (["kelp"], ["海藻生态"])
    assert {cell.settings["word"] for cell in Store("results/local").cells()} == {"kelp", "海藻生态"}
    assert [row["System"] for row in read_table("summary")] == ["Mine"]
    (forced,) = bench.run(f"{system}[word=kelp]", chinese, reports=None)
    assert (forced.system, phrases_of(forced)[0]) == ("Mine[word=kelp]", ["kelp"])


@pytest.mark.parametrize("name", ["tfidf", "textrank", "positionrank", "yake", "rakun", *ENCODERS])
def test_the_users_stop_words_are_in_no_phrase(load, name):
    def words(**settings):
        system = load(name, trained_on="demo", **settings)
        found = system.rank([TEXT])[0] if name == "spanrank" else system.extract(TEXT, 99)
        # A span may hold a stop word between its ends.
        return {phrase.text.lower().split()[end] for phrase in found for end in (0, -1)}

    assert "tidal" in words()
    assert not {"tidal", "power", "the"} & words(more_stop_words=["Tidal", "power"])


def test_stop_words_can_replace_the_languages_own():
    system = bench.load_system("tfidf", trained_on="demo", stop_words=["tidal"])
    found = {phrase.text for phrase in system.extract(TEXT, 99)}
    assert "their blades" in found
    assert not any("tidal" in phrase.lower() for phrase in found)


@pytest.mark.parametrize(
    "content",
    ["tidal\npower\n", "\ufeffTidal\r\n\r\nPOWER", "# Ours\ntidal | a comment\npower", '"tidal", "power"'],
)
def test_a_file_of_stop_words_equals_the_list_and_a_saved_model_needs_it_no_more(content):
    Path("stops.txt").write_bytes(content.encode())
    expected = bench.load_system("kea", trained_on="demo", more_stop_words=["tidal", "power"]).extract(TEXT)
    bench.load_system("kea", trained_on="demo", more_stop_words="stops.txt").save("model")
    Path("stops.txt").unlink()
    assert bench.load_system("model").extract(TEXT) == expected
    with pytest.raises(bench.InputError, match=r"stops\.txt"):
        bench.load_system("yake", stop_words="stops.txt").extract(TEXT)


def test_a_changed_file_of_stop_words_makes_its_cells_stale():
    def run(content):
        Path("stops.txt").write_text(content)
        return bench.run("yake[stop_words=stops.txt]", "demo", reports=None)[0].reused

    assert [run("the"), run("the"), run("the of")] == [False, True, False]
