"""Tables and folders as users bring them, and other languages."""

import csv
import io
from contextlib import suppress
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from helpers import demo_records, read_lines, read_table, write_dataset, write_lines
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st

import bench

ROWS = [
    ["7", "NA", 'A "cold" café, in two\nlines; or so', "kelp; Obama, Barack"],
    ["08", "1984", "Reefs grow.", "reef"],
    ["9", "No abstract", "", ""],
]
HEADER = ["id", "title", "abstract", "keywords"]
EXPECTED = [
    bench.Example(bench.Document(*row[:3]), tuple((phrase,) for phrase in row[3].split("; ") if phrase))
    for row in ROWS
]
fuzzing = settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=150)


def delimited(rows, **dialect):
    output = io.StringIO()
    csv.writer(output, **dialect).writerows(rows)
    return output.getvalue()


def load(name, content, **reading):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(
        content.encode(reading.get("encoding", "utf-8")) if isinstance(content, str) else content
    )
    return bench.load_dataset(bench.dataset(name, **reading))


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize(
    "rows",
    [
        [HEADER, *ROWS],
        [
            ["Export of keywords, 2026"],
            [],
            ["", "", "", ""],
            HEADER,
            [],
            ROWS[0],
            [""] * 4,
            HEADER,
            *ROWS[1:],
            [],
        ],
        [[" ID ", "Document Title", "ABSTRACT", "Author Keywords", ""], *([*row, ""] for row in ROWS)],
        [["", *HEADER], *([str(n), f"{row[0]}.0", *row[1:]] for n, row in enumerate(ROWS))],
        [
            ["EID", "Title", "Abstract", "Author Keywords", "Index Keywords"],
            *([*row, "other"] for row in ROWS),
        ],
        [["UT", "TI", "AB", "DE", "ID"], *([*row, "PLUS"] for row in ROWS)],
    ],
    ids=["clean", "title-and-gaps", "ieee", "pandas", "scopus", "web-of-science"],
)
def test_a_table_as_people_save_it_equals_a_clean_one(rows, delimiter):
    assert load("d.csv", "\ufeff" + delimited(rows, delimiter=delimiter)) == EXPECTED


def test_a_stray_quotation_mark_in_an_unquoted_tsv_joins_no_lines():
    found = load("savedrecs.txt", 'TI\tAB\tDE\n"Big data\tText.\ta\nThe 3.5"\tMore.\tb\n')
    assert [example.document.title for example in found] == ['"Big data', 'The 3.5"']


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_has_to_be_named(cli, encoding):
    assert load("d.csv", delimited([HEADER, *ROWS]), encoding=encoding) == EXPECTED
    assert "--encoding" in cli("data stats d.csv", status=2).err
    assert cli(f"data stats d.csv --json --encoding {encoding}").json[0]["documents"] == 3


def test_other_columns_can_be_named(cli):
    Path("d.csv").write_text(delimited([["Nr", "Head", "Prose", "Labels"], *ROWS]))
    assert (
        "d.csv, line 1: No text among the fields Nr, Head, Prose, Labels"
        in cli("data stats d.csv", status=2).err
    )
    options = "--columns id=nr,title=head --columns text=prose,keywords=labels"
    (cell,) = cli(f"run --systems textrank --datasets d.csv --json {options}").json
    assert [line["id"] for line in read_lines(cell["predictions"])] == ["7", "08", "9"]
    assert "none is named" in cli(f"run --systems textrank --datasets demo {options}", status=2).err


def test_workbooks_and_parquet():
    workbook = openpyxl.Workbook()
    workbook.active.append(["Notes on this file"])
    sheet = workbook.create_sheet("Papers")
    for row in [
        ["My papers"],
        [],
        HEADER,
        [7, *ROWS[0][1:]],
        [],
        ["08", 1984, *ROWS[1][2:]],
        [9.0, ROWS[2][1]],
    ]:
        sheet.append(row)
    workbook.save("d.xlsx")
    assert bench.load_dataset("d.xlsx") == EXPECTED
    workbook.copy_worksheet(sheet)
    workbook.save("d.xlsx")
    with pytest.raises(bench.InputError, match="--sheet"):
        bench.load_dataset("d.xlsx")
    assert bench.load_dataset(bench.dataset("d.xlsx", sheet="Papers")) == EXPECTED

    frame = pd.DataFrame(ROWS, columns=HEADER)
    frame["keywords"] = [[form for (form,) in example.gold] for example in EXPECTED]
    frame.to_parquet("d.parquet")
    frame.to_csv("lists.csv")
    pd.read_parquet("d.parquet").to_csv("arrays.csv")
    assert [bench.load_dataset(name) for name in ("d.parquet", "lists.csv", "arrays.csv")] == [EXPECTED] * 3


@pytest.mark.parametrize("separator", [";", " | ", ", ", "\n"])
def test_a_file_that_makes_its_separator_plain(separator):
    rows = [["text", "keywords"], *[["x", f"a b{separator}c"]] * 3, ["y", "d"]]
    assert [example.gold for example in load("d.csv", delimited(rows))] == [(("a b",), ("c",))] * 3 + [
        (("d",),)
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("text,keywords\nx,a\nOne, two,a\n", "line 3: 3 cells under a header of 2"),
        ("id,text,keywords\n1,x,a\nTotal: 1\n", "line 3: 1 cells"),
        ("id,text,keywords\n1,x,a\nTotal,,\n", "line 3: the row has neither"),
        ('text,keywords\nx,a\n"open,a\ny,b\n', "line 3: a quotation mark"),
        ('text,keywords\nx,"a, b"\n', "line 2: the keywords 'a, b' may be separated by commas"),
        ('text,keywords\nx,a;b\ny,"a, b, c"\n', "line 3: the keywords"),
        ("text,keywords\nx,['a' b]\n", "line 2: The keywords"),
        ("abstract,body,keywords\nx,y,a\n", "line 1: Both 'abstract' and 'body'"),
        ("text,keywords,keywords\nx,a,b\n", "two columns are called"),
        ("text,label\nx,a\n", "No keywords among"),
    ],
)
def test_what_is_broken_or_ambiguous_is_named(content, message):
    with pytest.raises(bench.InputError, match=r"d\.csv, line") as error:
        load("d.csv", content)
    assert message in str(error.value)


@pytest.mark.parametrize(
    ("files", "title"),
    [
        (
            {"0.abstr": "Sea\r\n\tkelp\r\nIt grows.", "0.uncontr": "sea\n\tkelp; reef\n", "0.contr": "x"},
            "Sea kelp",
        ),
        ({"0.txt": "Sea kelp\nIt grows.\n", "0.key": "sea kelp\r\nreef\n\n"}, "Sea kelp"),
        ({"docsutf8/0.txt": "It grows.\n", "keys/0.key": "sea kelp\nreef"}, ""),
        (
            {"test_src.txt": "Sea kelp <eos> It grows.\n", "test_trg.txt": "sea kelp;<peos>;reef\n"},
            "Sea kelp",
        ),
    ],
)
def test_folder_layouts(files, title):
    for name, content in files.items():
        Path("set", name).parent.mkdir(parents=True, exist_ok=True)
        Path("set", name).write_bytes(content.encode())
    assert bench.load_dataset("set") == [
        bench.Example(bench.Document("0", title, "It grows."), (("sea kelp",), ("reef",)))
    ]
    first = Path("set", next(iter(files)))
    if "src" in first.name:
        first.write_text("one\ntwo\n")
    else:
        first.with_stem("1").write_text("Alone")
    with pytest.raises(bench.InputError, match=r"pair up|no file of keywords"):
        bench.load_dataset("set")


def test_real_samples_of_every_layout(data_dir):
    samples = [
        path
        for folder in (data_dir.parent / "formats").glob("*/")
        for path in list(folder.glob("*.json*")) or [folder]
    ]
    assert len(samples) == 9
    for path in samples:
        assert all(len(e.document.body) > 200 and len(e.gold) > 1 for e in bench.load_dataset(path)), path


def test_a_folders_files_say_which_split_they_are():
    for name in ("x_train.csv", "dev.csv", "Test.csv"):
        load(f"inspec/{name}", delimited([HEADER, *ROWS]))
    card = bench.dataset("./inspec")
    assert (card.name, list(card.splits), card.learns_from) == (
        "inspec-local",
        ["train", "valid", "test"],
        "train",
    )
    load("inspec/more.csv", delimited([HEADER, *ROWS]))
    with pytest.raises(bench.InputError, match=r"more\.csv does not say"):
        bench.dataset("./inspec")


def test_stats_count_duplicates_and_overlap(cli):
    test, valid = demo_records("test"), demo_records("valid")
    write_dataset("mine", test=test, train=[*valid, valid[0], valid[0], test[0]])
    assert [(row["duplicates"], row["in_test"]) for row in cli("data stats mine --json").json] == [
        (2, 1),
        (0, None),
    ]
    assert ["mine", "mine/train", "2", "1"] in [
        line.split() for line in cli("data stats mine").out.splitlines()
    ]


def test_another_language_has_its_stemmer_and_systems_that_lack_it_say_so(cli):
    nouns = ["Häuser", "Bäume", "Brücken", "Gärten", "Türme", "Wälder"]
    records = [
        {"title": f"Die {noun}", "text": f"Und die {noun} stehen.", "keywords": [noun.lower() + "n"]}
        for noun in nouns
    ]
    records[2]["keywords"] = ["Brucke"]
    write_dataset("de", test=records[:3], train=records[3:])
    cells = cli("run --systems classical --datasets de --language de --json").json
    assert {cell["system"] for cell in cells if cell["status"] == "ok"} == {
        "tfidf",
        "kea",
        "maui",
        "yake",
        "rakun",
    }
    for cell in cells:
        assert "stemmer:snowball-german" in cell["signature"]
        if cell["system"] in ("tfidf", "kea", "yake"):
            assert cell["scores"]["R@10"] == 1
            assert not any(
                "die" in line["keyphrases"] or "Und" in line["keyphrases"]
                for line in read_lines(cell["predictions"])
            )
    assert "textrank only knows English, not German" in read_table("table2")[0]["notes"]
    assert "snowball-german" in read_table("table2")[0]["signature"]

    cli("train --system tfidf --dataset de --language german --out model")
    assert [phrase.text for phrase in bench.load_system("model").extract("Und die Häuser")] == ["Häuser"]


def test_gold_can_be_declared_stemmed_where_that_cannot_be_seen():
    write_lines("d.jsonl", [{"text": "Kelp grows.", "keywords": ["databas"]}])
    keys = [
        bench.load_dataset(bench.dataset("d.jsonl", stemmed=flag))[0].gold_keys() for flag in (False, True)
    ]
    assert keys == [[("databa",)], [("databas",)]]


cell = st.text(st.sampled_from("ab é,;\t|\"\n='[0"), max_size=8).map(lambda value: f"x{value}x")


@fuzzing
@given(st.lists(st.tuples(cell, cell), min_size=1, max_size=4), st.sampled_from(",;\t"))
def test_whatever_a_csv_writer_writes_is_read_back(rows, delimiter):
    # Before the last column, such a cell looks exactly like two rows that have a stray quotation mark each.
    assume(delimiter != "\t" or not any("\t" in text and "\n" in text for text, _ in rows))
    found = load("d.csv", delimited([["text", "keywords"], *rows], delimiter=delimiter), separator="none")
    assert [(example.document.original[1], example.gold[0][0]) for example in found] == rows


@fuzzing
@given(st.sampled_from(["csv", "tsv", "json", "jsonl", "xlsx", "parquet", "csv.gz"]), st.data())
def test_a_mutated_file_gives_documents_or_a_message(suffix, data):
    frame, path = pd.DataFrame(ROWS, columns=HEADER), Path(f"clean.{suffix}")
    if not path.exists():
        writers = {
            "xlsx": frame.to_excel,
            "parquet": frame.to_parquet,
            "json": frame.to_json,
            "jsonl": lambda name: frame.to_json(name, orient="records", lines=True),
        }
        writers.get(suffix, lambda name: frame.to_csv(name, sep="\t" if suffix == "tsv" else ","))(path)
    content = path.read_bytes()
    at = data.draw(st.integers(0, 999)) * len(content) // 1000
    inserted = data.draw(st.binary(max_size=3) | st.sampled_from([b'"', b"\n", b"[", b"{", b",", b"\r"]))
    with suppress(bench.InputError):
        found = load(f"d.{suffix}", content[:at] + inserted + content[at + data.draw(st.integers(0, 3)) :])
        assert all(isinstance(example.document.text, str) for example in found)
