"""JSON files of documents, as upstream projects and users write them."""

import gzip
import json
import lzma
from contextlib import suppress
from pathlib import Path

import pytest
from helpers import write_lines
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import bench

EXPECTED = bench.Example(bench.Document("7", "Kelp", "Forests ( cold )"), (("kelp",), ("sea forest",)))
CLEAN = {"id": "7", "title": "Kelp", "abstract": "Forests ( cold )", "keywords": ["kelp", "sea forest"]}


@pytest.mark.parametrize(
    "record",
    [
        CLEAN,
        {
            "name": "7",
            "title": "Kelp ",
            "abstract": "Forests ( cold )",
            "fulltext": "x",
            "keywords": "kelp; sea forest;",
        },
        {"id": 7, "title": "Kelp", "abstract": "Forests ( cold )", "keyword": [["kelp"], ["sea forest"]]},
        {"ID": 7.0, "Title": "Kelp", "Text": "Forests ( cold )", "Keyphrases": "kelp;sea forest"},
        {
            "paper_id": "7",
            "title": "Kelp",
            "document": ["Forests", "-LRB-", "cold", "-rrb-"],
            "extractive_keyphrases": ["kelp"],
            "abstractive_keyphrases": ["sea forest"],
        },
    ],
)
def test_layouts(record):
    assert bench.load_dataset(write_lines("data.jsonl", [record])) == [EXPECTED]


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("d.jsonl", lambda line: b"\xef\xbb\xbf" + line + b"\r\n\r\n"),
        ("d.json", lambda line: b"\n" + line),
        ("d.jsonl.gz", gzip.compress),
        ("d.jsonl.xz", lzma.compress),
    ],
)
def test_ways_of_saving(name, save):
    Path(name).write_bytes(save(json.dumps(CLEAN).encode()))
    assert bench.load_dataset(name) == [EXPECTED]


def test_a_missing_id_is_the_records_number():
    path = write_lines("data.jsonl", [{"abstract": "a", "keywords": []}] * 2)
    assert [example.document.id for example in bench.load_dataset(path)] == ["0", "1"]


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"id": 8, "abstract": "x"}, "line 2: No keywords"),
        ({"id": 8, "prose": "x", "keywords": []}, "line 2: No text"),
        ({**CLEAN, "id": 8, "abstract": {}}, "line 2: The text has to be text"),
        ({**CLEAN, "id": 8, "abstract": "\ud800"}, "line 2: a \\u escape"),
        ({**CLEAN, "id": 8, "abstract": "x" * 100_000}, "line 2: The text has 100,000 characters in a row"),
        (CLEAN, "2 documents with the id '7'"),
    ],
)
def test_a_bad_record_is_named(cli, record, message):
    assert (
        message
        in cli("run --systems textrank --datasets", write_lines("d.jsonl", [CLEAN, record]), status=2).err
    )


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("d.jsonl", json.dumps(CLEAN).encode("utf-16"), "not UTF-8"),
        ("d.jsonl.gz", gzip.compress(json.dumps(CLEAN).encode())[:-12], "Cannot read"),
        ("d.jsonl", b"", "no documents"),
    ],
    ids=["utf-16", "cut short", "empty"],
)
def test_a_bad_file_is_named(name, content, message):
    Path(name).write_bytes(content)
    with pytest.raises(bench.InputError, match=message):
        bench.load_dataset(name)


values = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=5), st.lists, max_leaves=4
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.fixed_dictionaries({}, optional=dict.fromkeys([*CLEAN, "document", "extractive_keyphrases"], values))
)
def test_any_record_is_read_as_text_or_refused(record):
    with suppress(bench.InputError):
        (example,) = bench.load_dataset(write_lines("data.jsonl", [record]))
        assert isinstance(example.document.text, str)
        assert all(isinstance(form, str) and form for forms in example.gold for form in forms)


PLAIN = {name: value for name, value in CLEAN.items() if name != "id"}


@pytest.mark.parametrize(
    "whole",
    [
        [CLEAN],
        CLEAN,
        {"data": [CLEAN], "version": 2},
        {"7": PLAIN},
        {name: {"0": value} for name, value in CLEAN.items()},
    ],
    ids=["list", "one", "wrapped", "by-id", "by-column"],
)
@pytest.mark.parametrize("indent", [None, 2])
def test_json_that_is_one_value(whole, indent):
    Path("d.json").write_text(json.dumps(whole, indent=indent))
    assert bench.load_dataset("d.json") == [EXPECTED]
