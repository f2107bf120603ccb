"""ACM-CR: its download and conversion, and that no test document reaches training through it."""

import io
import re
import tarfile
from collections import Counter, defaultdict
from pathlib import Path

import pytest
from helpers import lacking
from hosts import file_host

import bench
from bench.data.cards import bundled_cards, find_card
from bench.data.domain import load_domain
from bench.data.folds import Learning
from bench.data.loader import DatasetLoader
from bench.data.readers import read_examples
from bench.data.reading import Reading
from bench.io.cache import Cache
from bench.io.checksums import members_checksum

SCIENCE = ("kdd", "www", "nus", "krapivin", "semeval", "kp20k", "inspec", "acm")


def served_by(host, **changes):
    """The bundled card, with its archive at the host."""
    card, url = find_card("acm"), f"{host.url}/acm.tar.gz"
    splits = {name: own.model_copy(update={"url": url, **changes}) for name, own in card.splits.items()}
    return card.model_copy(update={"splits": splits})


def entry(key, year, abstract="Kelp grows.", keywords="kelp, sea walls"):
    fields = {"title": f"On {key}", "year": year, "abstract": abstract, "keywords": keywords}
    return f"@article{{{key},\n" + "".join(f"{n} = {{{v}}},\n" for n, v in fields.items() if v) + "}\n"


def archive(members, **options):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz", **options) as file:
        for name, content in members.items():
            member = tarfile.TarInfo(f"acm-cr/data/acm-dl/{name}")
            member.size = len(content)
            file.addfile(member, io.BytesIO(content.encode()))
    return packed.getvalue()


@pytest.fixture
def small(monkeypatch):
    members = {
        "kdd/a.bib": entry("old", 1999) + entry("bare", 2018, abstract="") + entry("new", 2020),
        "www/b.bib": entry("mid", 2019)
        + entry("new", 2020)
        + entry("mute", 2020, keywords="")
        + entry("x", ""),
    }
    Path("first.tar.gz").write_bytes(archive(members))
    checksum = members_checksum(Path("first.tar.gz"), find_card("acm").members)
    with file_host() as host:
        monkeypatch.setitem(bundled_cards(), "acm", served_by(host, members_sha256=checksum, documents=1))
        yield host, members


def test_one_download_gives_every_split_however_its_host_packs_it(small):
    host, members = small
    host.files["/acm.tar.gz"] = archive(members | {"journals/tkde.bib": entry("more", 2020)}, compresslevel=1)
    dry = DatasetLoader("data", download=False)
    for split in ("train", "valid", "test"):
        with pytest.raises(bench.UnavailableError):
            dry.path(find_card("acm"), split)
    assert sum(dry.pending().values()) == find_card("acm").source("test").bytes
    found = {split: bench.load_dataset("acm", split, data_dir="data") for split in ("train", "valid", "test")}
    assert {split: [e.document.id for e in own] for split, own in found.items()} == {
        "train": ["old"],
        "valid": ["mid"],
        "test": ["new"],
    }
    assert found["test"][0].gold == (("kelp",), ("sea walls",))
    assert [request.method for request in host.requests] == ["GET"]


def test_an_archive_with_other_members_is_refused(small):
    host, members = small
    host.files["/acm.tar.gz"] = archive(members | {"www/b.bib": entry("changed", 2020)})
    with pytest.raises(bench.UnavailableError, match="the checksum of its members is"):
        bench.load_dataset("acm", data_dir="data")
    assert not list(Path("data").rglob("*.jsonl"))


@pytest.fixture(scope="module")
def real(data_dir, tmp_path_factory):
    """A loader of the real benchmarks, with ACM-CR downloaded from a loopback host."""
    original = next((data_dir.parent / "sources/boudinfl/acm-cr/archive").glob("*.tar.gz"), None)
    if not original:
        lacking("needs ACM-CR's archive, in a folder `sources` beside BENCH_DATA_DIR")
    folder = tmp_path_factory.mktemp("acm")
    for name in SCIENCE[:-1]:
        (folder / name).symlink_to(data_dir / name)
    with file_host() as host, pytest.MonkeyPatch.context() as patched:
        host.files["/acm.tar.gz"] = original.read_bytes()
        patched.setitem(bundled_cards(), "acm", served_by(host))
        yield DatasetLoader(folder, cache=Cache(tmp_path_factory.mktemp("cache")))


def words(passage):
    return re.findall(r"[a-z0-9]+", passage.lower())


def sequences(document):
    own = words(document.body)
    return set(map(hash, zip(*(own[at:] for at in range(6)), strict=False)))


def test_the_real_archive_has_the_documents_on_its_card(real):
    card = find_card("acm")
    assert {split: sum(1 for _ in real.examples(card, split)) for split in card.splits} == {
        split: source.documents for split, source in card.splits.items()
    }


def test_no_test_document_or_near_copy_reaches_training(real):
    """The guard samples each text. This compares every title, and all the six-word sequences of each text."""
    tests = [(name, e.document) for name in SCIENCE for e in real.test(find_card(name)).examples]
    titles, owners, sizes = defaultdict(set), defaultdict(list), []
    for at, (_, document) in enumerate(tests):
        titles["".join(words(document.title))].add(at)
        sizes.append(len(own := sequences(document)))
        for sequence in own:
            owners[sequence].append(at)
    copied, same_title = {}, Counter()
    for document in real.large_split(find_card("acm")).documents():
        shared = Counter(at for sequence in sequences(document) for at in owners.get(sequence, ()))
        twins = titles.get("".join(words(document.title)), set())
        same_title.update(tests[at][0] for at in twins)
        near = {at for at, count in shared.items() if count > max(30, 0.3 * sizes[at])}
        if twins or near:
            copied[document.id] = {tests[at][0] for at in twins | near}
    assert min(same_title["kdd"] / 755, same_title["www"] / 1_330) > 0.8

    domain = load_domain(real, find_card("kdd"), (), large="acm")
    pretrained = {document.id for document in domain.documents()}
    assert len(pretrained) > 60_000
    assert {name: copied[name] for name in pretrained & copied.keys()} == {}
    assert copied.keys().isdisjoint(example.document.id for example in domain.divided(0).train())
    (fold,) = Learning.load(real, find_card("kdd"), ["acm"]).folds(0)
    learnt = {name for example in fold.train for name in copied.get(example.document.id, ())}
    assert learnt.isdisjoint({"kdd", "www", "kp20k", "acm"})


def test_years_choose_the_same_entries_however_the_file_spells_them(tmp_path):
    path = tmp_path / "papers.bib"
    path.write_text(
        entry("old", 1999)
        + entry("old-too", 1999).strip()
        + ' @string{now = "2020"}\n'
        + entry("quoted", 2020, abstract="Kelp grew in the\nyear = 1999.")
        + entry("named", 2020).replace("{2020}", "now")
        + entry("older", 1998).strip()
        + entry("shares-a-line", 2020).replace("year = {2020}", "YEAR=2020")
        + entry("later", 2021)
        + "@article{broken,\nyear = {2020},\ntitle = {Kelp\n"
    )
    faults = []
    found = read_examples(path, Reading(years=(2019, 2020)), faults.append)
    assert [example.document.id for example in found] == ["quoted", "named", "shares-a-line"]
    line = path.read_text().split("\n").index("@article{broken,") + 1
    assert [fault.where for fault in faults] == [f"{path}, line {line}"]
