"""Cleaning and the matching rule, through `Document`, `bench.text` and the commands."""

import pickle
import textwrap
import unicodedata

import pytest
from helpers import TEXT, write_lines
from hypothesis import given
from hypothesis import strategies as st

import bench
from bench import text
from bench.text.lexicon import treebank_tags

PRESENT = [
    ("Photo\xadvoltaic panels age.", "photovoltaic panels"),
    ("Photo\xad\nvoltaic panels age.", "photovoltaic panels"),
    ("Tidal\u200b turbines wear.", "tidal turbines"),
    ("Tidal\u200bturbines wear.", "tidal turbines"),
    ("Tidal tur\u200bbines wear.", "tidal turbines"),
    ("Sea \ufeffwalls crack.", "sea walls"),
    ("Kelp forests grow.", "kelp forests\u200e"),
    ("Glidex™ coatings last.", "Glidex coatings"),
    ("Glidex coatings last.", "Glidex® coatings"),
    ("Coral¹˒² bleaching† events", "coral bleaching events"),
    ("Coral[12] bleaching<sup>3</sup> events", "coral bleaching events"),
    ("1️⃣Coralᵃ bleaching", "coral bleaching"),
    ("AI¹ systems", "AI systems"),
    ("Of CO₂ per km² of Ca²⁺", "CO2 per km2 of Ca2"),
    ("İzmir ferries run.", "izmir ferries"),
    ("We ❤️kelp🌊 forests", "kelp forests"),
    ("The Schro\u0308dinger equation", "Schrödinger equation"),
    ("The Schr¨odinger equation", "Schrödinger equation"),
    ('The Schr\\"{o}dinger equation', "Schrödinger equation"),
    ("Tidal tur-\nbines need real-\r\n  time control.", "tidal turbines need real-time control"),
    ("A data-\nbase of eigen-\nvalues", "data base"),
    ("A data-\nbase of eigen-\nvalues", "database"),
    ("Fast stream-\nflow models", "streamflow models"),
    ("Artiﬁcial\xa0reefs grow.", "artificial reefs"),
    ("Kelp\n\x0cforests grow.", "kelp forests"),
    ("Q&amp;amp;A sites", "q&a sites"),
    ("Q&A sites", "q&amp;a sites"),
    ('Of <a href="x">H<sub>2</sub>O</a> <jats:italic>ice</jats:italic>', "H2O ice"),
    ("The \\emph{spectral} {\\bf gap} of $k$-means", "spectral gap of k-means"),
    ("We study <digit> colouring.", "<digit> colouring"),
    ("本文提出一种基于BERT的关键词抽取方法。", "关键词抽取"),
    ("本文提出一种基于BERT的关键词抽取方法。", "基于 bert"),
    ("ニューラルネットワークを用いる", "ネットワーク"),
    ("การเรียนรู้ของเครื่องช่วยได้", "เรียนรู้"),
]
ABSENT = [
    ("Coastal erosion\n\nSea walls", "erosion sea"),
    ("Coastal erosion \r\n \r\nSea walls", "erosion sea"),
    ("Coastal erosion\u2029Sea walls", "erosion sea"),
    ("<h1>Coastal erosion</h1><p>Sea walls</p>", "erosion sea"),
    ("Made in the U.S.\n\nSea walls", "U.S. sea walls"),
    ("We counted <digit> corals.", "digit"),
    ("<script>var kelp</script><!-- kelp --><b class='kelp'>Reefs</b>", "kelp"),
    ("在海胆稀少的地方，海藻林恢复得很快。", "地方海藻"),
]
PIECES = [
    *"ab1 \n-<>&;$\\{}[]/.²™\xad\u200b\u0301ﬁİ½㎏潮🌊",
    "amp;",
    "<i>",
    "</p>",
    "\\emph{",
    "kelp",
    "<digit>",
]
untidy = st.lists(st.sampled_from(PIECES), max_size=25).map("".join)


def is_present(phrase, passage):
    return text.key(phrase) in bench.Document(body=passage).keyed_text()


@pytest.mark.parametrize(("passage", "phrase"), PRESENT)
def test_nothing_hides_a_phrase_that_a_reader_sees(passage, phrase):
    assert is_present(phrase, passage)
    assert bench.Document(body=passage).keyed_text().positions(text.key(phrase))
    assert text.locate([phrase], passage) != [None]


@pytest.mark.parametrize(("passage", "phrase"), ABSENT)
def test_a_phrase_that_a_reader_does_not_see_is_absent(passage, phrase):
    assert not is_present(phrase, passage)
    assert text.locate([phrase], passage) == [None]


def test_the_statistics_of_a_dataset_count_them_all(cli):
    records = [{"text": passage, "keywords": [phrase]} for passage, phrase in PRESENT + ABSENT]
    (row,) = cli("data stats --json", write_lines("untidy.jsonl", records)).json
    assert (row["gold"], row["present"]) == (len(records), len(PRESENT))


@pytest.mark.parametrize(
    "passage",
    [
        "List<T> holds if a<b and c>d, for $5 or $6.",
        "AT&T; R&D; http://x.org/?a=1&para=2",
        "In C:\\Users\\name, a[1] is 10³ km².",
        "Short-\nand long-term plans",
    ],
)
def test_what_only_looks_like_markup_is_kept(passage):
    assert text.clean(passage) == passage


def test_a_hyphen_at_a_line_end_is_judged_by_the_text_and_the_lexicon():
    broken = "trans-\nport, real-\ntime, COVID-\n19, Navier-\nStokes, k-\nmeans, on-\nline or on-line"
    assert text.clean(broken) == "transport, real-time, COVID-19, Navier-Stokes, k-means, on-line or on-line"


def test_a_document_is_clean_and_remembers_what_it_was_given():
    given_as = ("Kelp &amp; reefs", "They <i>re\xadcover</i>.")
    document = pickle.loads(pickle.dumps(bench.Document("1", *given_as)))
    assert (document.title, document.body) == ("Kelp & reefs", "They recover.")
    assert document.text == "Kelp & reefs. They recover."
    assert document.original == given_as


@given(untidy)
def test_cleaning_twice_changes_nothing_more(passage):
    assert text.clean(text.clean(passage)) == text.clean(passage)


@given(st.integers(12, 60), st.randoms(use_true_random=False))
def test_a_typeset_text_has_the_keys_of_the_plain_one(width, generator):
    plain = f"{TEXT} Poincaré defined it."
    marks = ["", "", "", "\xad", "\u200e", "\u2060"]
    marked = "".join(c if c == "\n" else generator.choice(marks) + c for c in textwrap.fill(plain, width))
    assert text.stems(unicodedata.normalize("NFD", marked).replace("\n", "\r\n")) == text.stems(plain)


@given(untidy, untidy)
def test_offsets_are_those_of_the_text_as_given(before, after):
    phrase = "Tidal tur\xad-\nbines"
    passage = f'{before} x\' "{phrase}" x {after}'
    assert text.locate(["tidal turbine"], passage) == [(len(before) + 5, len(before) + 5 + len(phrase))]


def test_a_phrase_is_located_by_its_own_words_before_its_stems():
    passage = "Controlled (real-time) <b>control</b> of 海藻林."
    found = text.locate(["control", "controls", "time", "藻林", "kelp", ""], passage)
    assert [span and passage[slice(*span)] for span in found] == [
        "control",
        "Controlled",
        "time",
        "藻林",
        None,
        None,
    ]


@given(
    st.text("潮汐涡轮機のターกิน，", min_size=1, max_size=12), st.text("潮汐涡のーกิ", min_size=1, max_size=3)
)
def test_without_spaces_a_phrase_is_present_if_it_is_a_substring(passage, phrase):
    assert is_present(phrase, passage) == (phrase in passage)


def test_the_limit_on_unbroken_characters_refuses_data_and_not_prose():
    assert (
        bench.Document(body="海藻林恢复得很快，" * 1000).keyed_text().positions(text.key("海藻林"))[-1]
        == 8991
    )
    assert bench.Document(body=f'Kelp<img src="data:{"A" * 3000}">grows').text == "Kelp grows"
    with pytest.raises(bench.InputError, match="3,000 characters in a row"):
        bench.Document(body=f"海藻林{'A' * 3000}海藻林")


def test_a_masked_phrase_takes_the_numbers_of_the_text():
    assert text.unmask("<digit> colourings", "On 3 colouring of 4 maps") == "3 colourings"
    assert text.unmask("<digit> graphs", "On 3 colouring of 4 maps") == "<digit> graphs"
    assert text.unmask("<digit> maps", "On <digit> colouring of 4 maps") == "<digit> maps"


def test_the_first_version_of_the_rule_keeps_its_keys():
    phrases = ["Q&amp;A sites", "<digit> maps", "photo\xadvoltaic", "海藻林"]
    first, second = ([text.key_function(v)(phrase, "english") for phrase in phrases] for v in (1, 2))
    assert first == ["q & amp ; a site", "< digit > map", "photo voltaic", "海藻林"]
    assert second == ["q & a site", "# map", "photovolta", "海 藻 林"]
    with pytest.raises(bench.InputError, match="Upgrade"):
        text.key_function(text.VERSION + 1)


def test_english_stems_are_nltks():
    from nltk.stem import PorterStemmer

    words = [word for word in treebank_tags() if word.isalpha() and word.islower()][::10]
    assert text.stems(" ".join(words)) == list(map(PorterStemmer().stem, words))
