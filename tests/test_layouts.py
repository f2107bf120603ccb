"""Archives, bibliographies and annotations; bad records; and the limits on what a file may expand to."""

import gzip
import io
import json
import tarfile
import tracemalloc
import zipfile
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

import bench
from bench.data.readers import read_examples
from bench.data.reading import Reading
from bench.io import streams, textfiles

KELP = bench.Example(bench.Document("a", "Sea kelp", "It grows."), (("sea kelp",), ("reef",)))
LINE = json.dumps({"id": "a", "title": "Sea kelp", "text": "It grows.", "keywords": "sea kelp;reef"}) + "\n"


def pack(name, members):
    contents = {n: own.encode() if isinstance(own, str) else own for n, own in members.items()}
    if name.endswith(".zip"):
        with zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED) as archive:
            for member, content in contents.items():
                archive.writestr(member, content)
    elif "." in name:
        with tarfile.open(
            name, "w:" + {"tar": "", "tgz": "gz"}.get(end := name.split(".")[-1], end)
        ) as archive:
            for member, content in contents.items():
                info = tarfile.TarInfo(f"./{member}")
                info.size = len(content)
                archive.addfile(info, io.BytesIO(content))
    else:
        for member, content in contents.items():
            Path(name, member).parent.mkdir(parents=True, exist_ok=True)
            Path(name, member).write_bytes(content)
    return name


def load(name, content=None, split="test", **reading):
    if content is not None:
        Path(name).write_text(content)
    return bench.load_dataset(bench.dataset(name, **reading), split)


@pytest.mark.parametrize("name", ["set", "set.zip", "set.tar", "set.tar.gz", "set.tgz", "set.tar.xz"])
@pytest.mark.parametrize(
    "members",
    [
        {"x/a.jsonl": LINE, "__MACOSX/x/._a.jsonl": "\0", "x/README.txt": "About it."},
        {"a.jsonl.gz": gzip.compress(LINE.encode())},
        {"x/docsutf8/a.txt": "Sea kelp\nIt grows.", "x/keys/a.key": "sea kelp\nreef", "x/lan.txt": "en"},
        {
            "a.txt": "Sea kelp\nIt grows.",
            "a.ann": "T1\tTask 0 8\tsea kelp\nR1\tIs A:T1 B:T2\nT2\tX 1 2;4 5\treef\nT3\tX 3 4\treef\n",
            "annotation.conf": "",
        },
    ],
    ids=["nested", "compressed", "liaad", "brat"],
)
def test_an_archive_equals_its_folder(name, members):
    assert load(pack(name, members)) == [KELP]


@pytest.mark.parametrize("name", ["set", "set.zip"])
def test_splits_shards_and_members(name):
    ids = {"train-00000-of-00002": "0", "train-00001-of-00002": "1", "dev": "2", "test": "3"}
    members = {f"v1/data/{file}.jsonl": LINE.replace('"a"', f'"{n}"') for file, n in ids.items()}
    pack(name, members | {"v2/a.jsonl": LINE, "v2/b.jsonl": LINE.replace('"a"', '"b"')})

    def found(split="test", **reading):
        return [example.document.id for example in load(name, split=split, **reading)]

    assert [found(split, members="v1") for split in ("train", "valid", "test")] == [["0", "1"], ["2"], ["3"]]
    assert found(members="v2/*.jsonl") == ["a", "b"]
    assert found(members=["v2", "!a.*"]) == ["b"]
    for members, message in [((), "--members"), ("*.csv", "No file in")]:
        with pytest.raises(bench.InputError, match=message):
            found(members=members)


def test_no_member_is_written_under_its_own_name(tmp_path):
    Path("in").mkdir()
    assert load(pack("in/set.zip", {"../../out.jsonl": LINE})) == [KELP]
    assert not list(tmp_path.parent.glob("out.jsonl"))


@pytest.mark.parametrize("name", ["set", "set.zip"])
def test_an_unknown_layout_is_called_that(cli, name):
    message = cli("data stats", pack(name, {"a.xml": "<a/>", "b.xml": "<b/>"}), status=2).err
    assert "unknown layout: it holds a.xml, b.xml" in message


@pytest.mark.parametrize("name", ["set.zip", "set.tar.gz"])
def test_a_truncated_archive_is_named(name):
    content = Path(pack(name, {"a.jsonl": LINE})).read_bytes()
    Path(name).write_bytes(content[: len(content) // 2])
    with pytest.raises(bench.InputError, match="Cannot read"):
        load(name)


def test_bibtex():
    found = load(
        "d.bib",
        r"""@string{sea = "Sea kelp"} % A comment.
@article{a, title = sea, abstract = "It
   grows.", Keywords = {sea kelp, reef}}
@inproceedings{b, title = {{DNA} of Schr\"{o}dinger and Garc{\'\i}a \emph{cats}}, note = {x}, note = {y},
  abstract = {Up 5% at $3 or 4\% \& more.}, keywords = {Index}, author_keywords = {Obama, Barack; q&amp;a}}
@misc{c, title = {Bare}}""",
    )
    assert found[0] == KELP
    assert found[1].document.original == ("DNA of Schrödinger and García cats", "Up 5% at $3 or 4% & more.")
    assert [example.gold for example in found[1:]] == [(("Obama, Barack",), ("q&amp;a",)), ()]
    with pytest.raises(bench.InputError, match="line 2: the entry is not valid BibTeX"):
        load("d.bib", "@misc{a, title={x}}\n@misc{b, title={y\n@misc{c, title={z}}")


def test_bibtex_is_read_in_parts_that_keep_strings_and_lines(monkeypatch):
    monkeypatch.setattr("bench.data.formats.bibtex.BLOCK", 10)
    with pytest.raises(bench.InputError, match="line 5: the entry has neither"):
        load("d.bib", '@string{s = "Kelp"}\n@misc{a,\n title=s}\n@misc{b, title=s}\n@misc{c, year=1}')
    assert (
        load("d.bib", '@string{s = "Kelp"}\n@misc{a, title=s}\n@misc{b, title=s}')[1].document.title == "Kelp"
    )


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (
            "d.ris",
            "TY  - JOUR\nID  - a\nTI  - Sea kelp\nAB  - It\ngrows.\nKW  - sea kelp\nKW  - reef\nER  -\n",
        ),
        ("d.txt", "TY  - JOUR\nID  - a\nT1  - Sea kelp\nN2  - It grows.\nKW  - sea kelp\nreef\nER  - \n"),
        (
            "d.ris",
            "Made by X\n\nTY  - JOUR\nID  - a\nTI  - Sea kelp\nAB  - It grows.\nKW  - sea kelp;reef\nER  -",
        ),
        (
            "savedrecs.txt",
            "FN Clarivate Analytics Web of Science\nVR 1.0\nPT J\nTI Sea\n   kelp\nDE sea\n   kelp; reef\n"
            "ID PLUS\nAB It grows.\nUT a\nER\n\nEF",
        ),
    ],
)
def test_ris(name, content):
    assert load(name, content) == [KELP]
    with pytest.raises(bench.InputError, match="no ER line"):
        load(name, content[: content.index("ER ") if "ER " in content else content.index("ER\n")])


@pytest.mark.parametrize("separator", [" · ", "；", "\t", " • "])
def test_other_separators_can_be_mixed_with_semicolons(separator):
    found = load("d.csv", f"text,keywords\nx,a b{separator}c\ny,d;q&amp;a\nz,W·m\n")
    assert [e.gold for e in found] == [(("a b",), ("c",)), (("d",), ("q&amp;a",)), (("W·m",),)]


def test_a_separator_is_found_from_the_whole_of_a_long_file(monkeypatch):
    monkeypatch.setattr("bench.data.readers._HELD", 2)
    found = load("d.csv", 'text,keywords\nx,"Obama, Barack"\nx,a\nx,a\nx,a;b\n')
    assert [len(example.gold) for example in found] == [1, 1, 1, 2]


def test_a_key_file_has_one_keyword_on_each_line(cli):
    pack("set", {"a.txt": "One.", "a.key": "a;b\nc, d, e\n", "b.txt": "Two.", "b.key": "f|g"})
    for options in ({}, {"separator": "\\n"}):
        assert [e.gold for e in load("set", **options)] == [(("a;b",), ("c, d, e",)), (("f|g",),)]
    assert len(load("set", separator=";")[0].gold) == 3
    assert "never occurs" in cli("data stats set --separator %", status=2).err


def test_token_lists_in_cells_and_midas_two_fields():
    header = "document,extractive_keyphrases,abstractive_keyphrases\n"
    Path("d.csv").write_text(
        header + "\"['Sea', '-LRB-', 'kelp']\",['kelp'],['energy']\n['Hi' he said],[],[]\n"
    )
    assert [example.document.original[1] for example in load("d.csv")] == ["Sea ( kelp", "['Hi' he said]"]
    chosen = [{}, {"keywords": "extractive_keyphrases"}, {"keywords": "abstractive_keyphrases"}]
    assert [load("d.csv", columns=columns)[0].gold for columns in chosen] == [
        (("kelp",), ("energy",)),
        (("kelp",),),
        (("energy",),),
    ]


@pytest.mark.parametrize(
    ("content", "title"),
    [
        ("Storm Hits Town\nBig waves broke.", "Storm Hits Town"),
        ("storm hits town\nbig waves broke .", "storm hits town"),
        ("Storm hits town\n\nbig waves broke.", "Storm hits town"),
        ("Sediment trans-\nPort shapes deltas.", ""),
        ("Waves shape the\ndeltas.", ""),
        (
            "The first machines were described by Alan\nTuring, who had earlier worked with Alonzo\nChurch.",
            "",
        ),
    ],
)
def test_a_first_line_is_a_title_unless_it_runs_on(content, title):
    assert load(pack("set", {"a.txt": content, "a.key": "x"}))[0].document.title == title


GOOD = '{"text": "Kelp.", "keywords": ["kelp"]}'


@pytest.mark.parametrize(
    ("name", "before", "bad", "after"),
    [
        *[
            ("d.jsonl", f"{GOOD}\n", bad + b"\n", GOOD)
            for bad in (b'{"text": "x', b"[1]", b"{}", b'{"text": "\xff", "keywords": []}', b"\0\0")
        ],
        ("d.json", f"[{GOOD},", b'{"text": {}, "keywords": []},', f"{GOOD}]"),
        *[
            ("d.csv", "text,keywords\nKelp.,kelp\n", bad + b"\n", "Kelp.,kelp\n")
            for bad in (b'"open,a', b"a,b,c", b",a", b"\xff,a")
        ],
    ],
)
def test_a_bad_record_can_be_left_out(name, before, bad, after):
    Path(name).write_bytes(before.encode() + bad + after.encode())
    left_out = []
    assert [e.document.id for e in read_examples(Path(name), Reading(), left_out.append)] == ["0", "2"]
    assert [(own.id, own.where[-1]) for own in left_out] == [("1", "3" if name == "d.csv" else "2")]


@pytest.mark.parametrize("name", ["d.jsonl", "d.json", "d.csv", "d.jsonl.zip", "d.parquet"])
def test_a_long_file_is_not_held(name, monkeypatch):
    monkeypatch.setattr("bench.data.formats.json_files.BLOCK", 1000)
    frame = pd.DataFrame({"text": [f"{n} {'kelp ' * 300}" for n in range(3000)], "keywords": "kelps;reefs"})
    lines = frame.to_json(orient="records", lines=True)
    {
        "d.jsonl": lambda: Path(name).write_text(lines),
        "d.json": lambda: frame.to_json(name, orient="records"),
        "d.csv": lambda: frame.to_csv(name),
        "d.jsonl.zip": lambda: pack(name, {"d.jsonl": lines}),
        "d.parquet": lambda: frame.to_parquet(name),
    }[name]()
    examples = read_examples(Path(name), Reading(separator=";", stemmed=True))
    next(examples)
    tracemalloc.start()
    count, peak = sum(1 for _ in examples), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 2999
    assert peak < len(lines) / 3


@pytest.mark.parametrize("name", ["d.jsonl.gz", "d.zip", "d.tar.gz", "inner.zip", "d.xlsx", "d.parquet"])
def test_a_file_that_expands_too_far_is_refused(name, monkeypatch):
    monkeypatch.setattr(streams, "FREE_EXPANSION_BYTES", 2**16)
    monkeypatch.setattr(streams, "MAX_EXPANSION", 10)
    lines = LINE * 5000
    frame = pd.DataFrame({"text": ["kelp " * 400] * 500, "keywords": "kelp"})
    {
        "d.jsonl.gz": lambda: Path(name).write_bytes(gzip.compress(lines.encode())),
        "inner.zip": lambda: pack(name, {"d.jsonl.gz": gzip.compress(lines.encode())}),
        "d.xlsx": lambda: frame.assign(text=frame.text + frame.index.astype(str)).to_excel(name),
        "d.parquet": lambda: frame.to_parquet(name),
    }.get(name, lambda: pack(name, {"d.jsonl": lines}))()
    with pytest.raises(bench.InputError, match="expands to more than"):
        load(name)


@pytest.mark.parametrize("form", ['{{"text": "{}"}}\n{{}}', '[{{"text": "{}"}}]'])
def test_a_record_that_is_too_long_to_hold_is_refused(form, monkeypatch):
    monkeypatch.setattr(textfiles, "MAX_RECORD_CHARACTERS", 1000)
    monkeypatch.setattr("bench.data.formats.json_files.BLOCK", 100)
    with pytest.raises(bench.InputError, match="over the limit of 1,000 characters"):
        load("d.json", form.format("kelp " * 2000))


def test_a_workbook_with_one_far_cell():
    workbook = openpyxl.Workbook()
    workbook.active.append(["id", "title", "text", "keywords"])
    workbook.active.append(["a", "Sea kelp", "It grows.", "sea kelp;reef"])
    workbook.active["XFD1048576"] = "stray"
    workbook.save("d.xlsx")
    assert load("d.xlsx") == [KELP]


def test_stats_report_placeholders_and_nearly_empty_texts(cli):
    texts = ["The publisher has not supplied this."] * 3 + [
        "[No abstract available]",
        "",
        "A long enough text is here.",
    ]
    Path("d.csv").write_text("title,text,keywords\n" + "".join(f"T{n},{t},a\n" for n, t in enumerate(texts)))
    (row,) = cli("data stats d.csv --json").json
    assert (row["placeholders"], row["commonest_placeholder"], row["near_empty"]) == (4, texts[0], 2)
    assert "4 of the texts are placeholders" in cli("data stats d.csv").out
