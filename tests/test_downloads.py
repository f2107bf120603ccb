"""Downloads, against loopback servers."""

import gzip
import hashlib
import io
import json
import re
import shutil
import socket
import ssl
import subprocess
import sys
import time
import zipfile
from email.utils import formatdate
from pathlib import Path

import httpx
import pytest
from bench.systems.neural.transkp import glove
from helpers import demo_records, lacking, snapshot, write_lines
from hosts import COMMIT, bundled_from, file_host

import bench
from bench.data.cards import bundled_cards, find_card, groups
from bench.data.domain import load_domain, note_downloads
from bench.data.folds import Learning
from bench.data.loader import DatasetLoader
from bench.io import download

TEST, VALID = demo_records("test"), demo_records("valid")


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


BODY = lines(TEST)
BLOB = f'git_blob = "{hashlib.sha1(b"blob %d%c" % (len(BODY), 0) + BODY).hexdigest()}"'
SHA = f'sha256 = "{hashlib.sha256(BODY).hexdigest()}"'
CORRUPT = BODY.replace(b"the", b"teh")
FETCH = "data fetch remote.toml --data-dir data"
HUB = "https://huggingface.co/datasets/someone/papers/resolve/main/test.json"


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    waited = []
    monkeypatch.setattr(download, "sleep", waited.append)
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    return waited


@pytest.fixture
def host():
    with file_host() as served:
        served.files["/test.json"] = BODY
        yield served


@pytest.fixture
def hub(host, monkeypatch):
    from huggingface_hub import constants

    monkeypatch.setenv("HF_ENDPOINT", host.url)
    monkeypatch.setenv("HF_TOKEN", "hf_for_a_test")
    # Telemetry would make a request of its own to the real Hub.
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    for revision in ("main", COMMIT):
        host.files[f"/datasets/someone/papers/resolve/{revision}/test.json"] = BODY
    return host


@pytest.fixture
def closed():
    """The address of a port that refuses connections."""
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{bound.getsockname()[1]}"


def card(url, pin=BLOB):
    Path("remote.toml").write_text(f'[splits.test]\ndocuments = 24\nurl = "{url}"\n{pin}')


def load():
    return bench.load_dataset("remote.toml", data_dir="data")


def downloaded():
    return [path.read_bytes() for path in Path("data").glob("*/[!.]*/[!.]*")]


@pytest.mark.parametrize("pin", [BLOB, SHA])
@pytest.mark.parametrize("faults", [[], [500], [CORRUPT], [(503, {})] * 7])
def test_a_passing_fault_is_retried_and_the_file_is_then_used_without_the_network(cli, host, faults, pin):
    card(f"{host.url}/test.json", pin)
    host.faults = list(faults)
    cli(FETCH)
    assert downloaded() == [BODY]
    assert len(load()) == 24
    assert len(host.requests) == len(faults) + 1


@pytest.mark.parametrize(
    ("fault", "pin", "cause", "attempts"),
    [
        (0, "", "broke off", 8),
        (CORRUPT, BLOB, "checksum", 2),
        (b"<html>Sign in</html>", "", "not a file of documents", 2),
        (lines(TEST[:10]), "", "10 of 24", 2),
        ((404, {}), "", "404", 1),
        ((429, {"Retry-After": 7200}), "", "asks to wait 120 minutes", 1),
        (None, 'commit = "0123456"', "has moved", 1),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_lasting_fault_leaves_no_file(cli, host, fault, pin, cause, attempts):
    card(f"{host.url}/test.json", pin)
    host.faults = [fault] * 20
    assert cause in cli(FETCH, status=1).err
    assert not any(content for content, _ in snapshot("data").values())
    assert len(host.requests) == attempts


def test_it_waits_as_long_as_the_server_asks(host, waits):
    card(f"{host.url}/test.json")
    later = formatdate(time.time() + 300, usegmt=True)
    host.faults = [(429, {"Retry-After": 90}), (503, {"Retry-After": later}), (503, {"Retry-After": "soon"})]
    load()
    assert waits == [90, pytest.approx(300, abs=60), 4]


def test_a_transfer_that_keeps_breaking_goes_on_from_where_it_stopped(host, waits):
    card(f"{host.url}/test.json", "")
    host.faults = [500] * 20
    load()
    assert downloaded() == [BODY]
    assert [r.headers["Range"] for r in host.requests[1:]] == [f"bytes={500 * n}-" for n in range(1, 21)]
    assert set(waits) == {1}


@pytest.mark.parametrize(("later", "ranges"), [(BODY, True), (CORRUPT, True), (BODY, False)], ids=range(3))
def test_the_next_command_resumes_unless_the_file_has_changed_or_the_server_cannot(host, later, ranges):
    card(f"{host.url}/test.json", "")
    host.faults, host.ranges = [5000, (404, {})], ranges
    with pytest.raises(bench.UnavailableError):
        load()
    host.files["/test.json"] = later
    load()
    assert downloaded() == [later]
    assert [r.headers["Range"] for r in host.requests] == [None, "bytes=5000-", "bytes=5000-"]


def test_a_server_that_always_breaks_at_one_place_is_given_up(host):
    card(f"{host.url}/test.json")
    host.faults, host.ranges = [500] * 50, False
    with pytest.raises(bench.UnavailableError, match="broke off"):
        load()
    assert len(host.requests) == 8


def test_one_slow_connect_is_not_final(host, monkeypatch):
    card(f"{host.url}/test.json")
    connect, slow = socket.create_connection, [TimeoutError()] * 2

    def connect_slowly(*arguments, **options):
        if slow:
            raise slow.pop()
        return connect(*arguments, **options)

    monkeypatch.setattr(socket, "create_connection", connect_slowly)
    assert len(load()) == 24
    assert not slow


def test_a_stalled_transfer_times_out_and_is_tried_again(monkeypatch, waits):
    monkeypatch.setattr(download, "TIMEOUT", httpx.Timeout(0.02, connect=5))
    with socket.create_server(("127.0.0.1", 0)) as silent:
        card(f"http://127.0.0.1:{silent.getsockname()[1]}/test.json")
        with pytest.raises(bench.UnavailableError, match=r"broke off \(timed out"):
            load()
    assert waits == list(download.WAITS)


def test_a_redirect_is_followed_and_a_blocked_one_is_called_that(host, closed):
    card(f"{host.url}/moved.json")
    host.faults = [(302, {"Location": f"{closed}/store"})] * 8
    with pytest.raises(bench.UnavailableError, match=f"redirects to {closed[7:]}, which cannot be reached"):
        load()
    with file_host() as store:
        store.faults, host.faults = [(403, {})], [(302, {"Location": f"{store.url}/store"})]
        with pytest.raises(bench.UnavailableError, match=f"redirects to {store.url[7:]}, which answered 403"):
            load()
    host.faults = [(302, {"Location": "/test.json"})]
    assert len(load()) == 24


def test_a_bad_certificate_is_called_that(waits):
    if not shutil.which("openssl"):
        lacking("needs openssl to make a certificate")
    make = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=a -keyout key -out crt"
    subprocess.run(make.split(), check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain("crt", "key")
    with file_host(tls) as host:
        card(f"{host.url}/test.json")
        with pytest.raises(
            bench.UnavailableError, match=r"certificate of 127.0.0.1 is not trusted.*SSL_CERT"
        ):
            load()
    assert not waits


def test_proxies_are_called_that(host, closed, monkeypatch):
    card(f"{closed.replace('http', 'https')}/test.json")
    monkeypatch.setitem(sys.modules, "socksio", None)
    for scheme in ("socks", "socks5"):
        monkeypatch.setenv("ALL_PROXY", closed.replace("http", scheme))
        with pytest.raises(bench.UnavailableError, match="SOCKS proxy"):
            load()
    monkeypatch.setenv("ALL_PROXY", host.url)
    host.head_faults = [(403, {})]
    with pytest.raises(bench.UnavailableError, match=r"blocked by the proxy \(403"):
        load()


def test_with_no_network_it_says_at_once_where_to_put_the_file(cli, closed, tmp_path, waits):
    card(f"{closed}/test.json")
    result = cli("run --systems textrank --datasets remote.toml --data-dir data --json", status=1)
    assert (result.json[0]["status"], waits) == ("failed", [])
    assert not any(str(tmp_path).encode() in content for content, _ in snapshot("results").values())
    Path(result.err.split(f"Save {closed}/test.json as ")[1].split()[0].rstrip(".")).write_bytes(BODY)
    assert len(load()) == 24


def test_the_hubs_files_come_from_its_endpoint_with_the_token_and_within_its_rate_limit(hub, monkeypatch):
    slept = []
    monkeypatch.setattr(time, "sleep", slept.append)
    card(HUB, 'commit = "fe87f81"')
    limited = (429, {"RateLimit": '"resolvers";r=0;t=55'})
    hub.head_faults, hub.faults = [limited, limited], [5000, (503, {})]
    load()
    assert downloaded() == [BODY]
    assert max(slept) >= 55
    assert {request.headers["Authorization"] for request in hub.requests} == {"Bearer hf_for_a_test"}
    assert (COMMIT in hub.requests[-1].path, hub.requests[-1].headers["Range"]) == (True, "bytes=5000-")


def test_the_hubs_checksum_is_checked_and_the_token_is_not_passed_on(hub):
    card(HUB, "")
    with file_host() as store:
        store.files["/blob"], store.faults = BODY, [CORRUPT]
        hub.faults = [(302, {"Location": f"{store.url}/blob"})] * 2
        load()
    assert downloaded() == [BODY]
    assert [request.headers["Authorization"] for request in store.requests] == [None, None]


@pytest.mark.parametrize(
    ("pin", "faults", "cause"),
    [('commit = "0123456"', [], "has moved"), ("", [(401, {})], "HF_TOKEN"), ("", [(404, {})], "404")],
)
def test_the_hubs_refusals_are_explained(hub, pin, faults, cause):
    card(HUB, pin)
    hub.head_faults = faults
    with pytest.raises(bench.UnavailableError, match=cause):
        load()
    assert [request.method for request in hub.requests] == ["HEAD"]


def test_a_hub_that_cannot_be_reached_keeps_nobody_waiting(hub, closed, monkeypatch, waits):
    card(HUB, "")
    monkeypatch.setenv("HF_ENDPOINT", closed)
    with pytest.raises(bench.UnavailableError, match=r"no connection to 127\.0\.0\.1"):
        load()
    assert not waits


def zipped(members):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as bundle:
        for name, content in members.items():
            bundle.writestr(name, content)
    return archive.getvalue()


def test_glove_is_resumed_and_checked(hub):
    whole = zipped({glove.MEMBER: "zebra 0.5 1.0\n" * 50})
    path = glove.URL.removeprefix("https://huggingface.co")
    hub.headers["X-Repo-Commit"] = path.split("/")[-2]
    hub.files[path] = whole.replace(b"zebra", b"zebro")
    with pytest.raises(bench.UnavailableError, match=r"not its archive.*vectors=PATH"):
        glove.fetch()
    hub.files[path], hub.faults = whole, [100]
    assert glove.fetch().read_text().startswith("zebra 0.5")
    assert hub.requests[-1].headers["Range"] == "bytes=100-"


@pytest.mark.parametrize(
    ("name", "content", "more"),
    [
        ("papers.csv?download=1", b"abstract,keywords\nKelp regrows.,kelp;storms\n", ""),
        ("export", b"abstract\tkeywords\nKelp regrows.\tkelp;storms\n", 'format = "tsv"'),
        ("a.jsonl.gz", gzip.compress(b'{"text": "Kelp regrows.", "keywords": ["kelp", "storms"]}'), ""),
        ("raw", b'{"text": "Kelp regrows.", "keywords": ["kelp", "storms"]}', ""),
    ],
    ids=range(4),
)
def test_a_url_can_be_any_format(host, name, content, more):
    host.files[f"/{name}"] = content
    Path("remote.toml").write_text(f'[splits.test]\nurl = "{host.url}/{name}"\n{more}')
    assert [(e.document.text, e.gold) for e in load()] == [("Kelp regrows.", (("kelp",), ("storms",)))]


def test_texts_and_keywords_can_be_two_files_and_both_are_checked(host):
    host.files |= {"/a_src.txt": b"kelp <eos> it regrows .\n", "/a_trg.txt": b"kelp;storms\n"}
    source = f'[splits.test]\nurl = "{host.url}/a_src.txt"\nkeywords.url = "{host.url}/a_trg.txt"\n'
    Path("remote.toml").write_text(f'{source}keywords.sha256 = "{"0" * 64}"')
    with pytest.raises(bench.UnavailableError, match="could not be downloaded"):
        load()
    Path("remote.toml").write_text(source)
    assert [(e.document.title, e.gold) for e in load()] == [("kelp", (("kelp",), ("storms",)))]


def test_splits_can_be_members_of_one_archive_which_is_fetched_once(host):
    members = {"x/a1.jsonl": lines(TEST[:4]), "x/a2.jsonl": lines(TEST[4:]), "x/b.jsonl": lines(VALID)}
    host.files["/all.zip"] = zipped(members)
    split = f'url = "{host.url}/all.zip"\nmembers = '
    Path("remote.toml").write_text(f'[splits.test]\n{split}"a*.jsonl"\n[splits.valid]\n{split}["b.jsonl"]')
    assert load() == bench.load_dataset("demo")
    assert bench.load_dataset("remote.toml", "valid", data_dir="data") == bench.load_dataset("demo", "valid")
    assert len(host.requests) == 1


def test_a_cards_changed_url_or_checksum_is_honoured(host):
    host.files["/v2.json"] = lines(VALID)
    card(f"{host.url}/test.json", "")
    first = load()
    card(f"{host.url}/v2.json", "")
    assert len(load()) == 56
    host.files["/v2.json"] = BODY
    card(f"{host.url}/v2.json", SHA)
    assert load() == first


def test_a_plain_copy_serves_a_users_card_only_if_it_has_the_checksum(host):
    Path("data/remote").mkdir(parents=True)
    Path("data/remote/test.jsonl").write_bytes(BODY)
    card(f"{host.url}/test.json")
    load()
    assert not host.requests
    Path("data/remote/test.jsonl").write_bytes(CORRUPT)
    assert load() == bench.load_dataset("demo")
    assert Path("data/remote/test.jsonl").read_bytes() == CORRUPT


def test_a_benchmarks_download_is_replaced_when_its_card_changes_but_a_local_copy_is_not(host, monkeypatch):
    write_lines("data/duc/test.jsonl", TEST[:5])
    bundled_from(host, monkeypatch)
    host.files["/nus/test"] = BODY
    assert len(bench.load_dataset("nus", data_dir="data")) == 24
    assert Path("data/nus/test.jsonl").read_bytes() == BODY
    with file_host() as other:
        bundled_from(other, monkeypatch)
        other.files["/nus/test"] = lines(VALID)
        assert [len(bench.load_dataset(name, data_dir="data")) for name in ("nus", "duc")] == [56, 5]


@pytest.fixture
def news(host, monkeypatch):
    bundled_from(host, monkeypatch)
    host.files |= {
        "/kptimes/test": lines(TEST[:8]),
        "/jptimes/test": lines(TEST[8:16]),
        "/duc/test": lines(TEST[16:]),
        "/kptimes/valid": lines(VALID[:10]),
        "/kptimes/train": lines(VALID[10:]),
    }
    return host


@pytest.mark.parametrize("missing", ["kptimes/train", "kptimes/valid", "jptimes/test"])
def test_a_failed_download_never_shrinks_a_domain(news, missing):
    del news.files[f"/{missing}"]
    loader = DatasetLoader("data")
    for _ in range(2):
        with pytest.raises(bench.UnavailableError, match=f"{missing} could not be downloaded: .* 404"):
            load_domain(loader, find_card("duc"), (), large=True)
    assert [request.path for request in news.requests].count(f"/{missing}") == 1


@pytest.mark.parametrize(
    "bad",
    [
        b'{"title": "Cut',
        b'{"abstract": "caf\xe9", "keywords": "a"}',
        b'{"abstract": "a\\ud83d", "keywords": "a"}',
        b'{"abstract": "a\0", "keywords": "a"}',
        b'{"abstract": "%s", "keywords": "a"}' % (b"x" * 3000),
        b'{"abstract": "No gold"}',
        b"[]",
    ],
    ids=range(7),
)
def test_a_bad_record_of_a_large_split_is_left_out_and_counted_with_its_line(news, bad):
    news.files["/kptimes/train"] = lines(VALID[10:20]) + bad + b"\n" + lines(VALID[20:])
    loader, skipped = DatasetLoader("data"), ["kptimes/train: 1 bad record left out (line 11)"]
    census = load_domain(loader, find_card("duc"), (), large=True).census()
    assert (census["sources"]["kptimes/train"], census["skipped"]) == (46, skipped)
    assert Learning.load(loader, find_card("jptimes"), ["kptimes"]).skipped == skipped
    assert [request.path for request in news.requests].count("/kptimes/train") == 1


def test_a_large_split_of_mostly_bad_records_is_refused(news, tmp_path):
    news.files["/kptimes/train"] = lines(VALID[:10] + [{"title": "No text"}] * 10)
    with pytest.raises(bench.UnavailableError, match=r"10 bad records.*line 11") as refusal:
        load_domain(DatasetLoader("data"), find_card("duc"), (), large=True)
    assert str(tmp_path) not in refusal.value.reason


@pytest.mark.parametrize(
    ("name", "learns_from"),
    [
        ("jptimes", None),
        ("jptimes/valid", None),
        ("jptimes", bench.LearnsFrom()),
        ("jptimes", bench.LearnsFrom(large_splits=("kptimes",))),
        ("duc", bench.LearnsFrom(domain="text")),
        ("duc", bench.LearnsFrom(dataset=False, domain="labels", large_domain=True)),
    ],
)
def test_a_dry_run_lists_just_what_a_real_run_downloads(news, name, learns_from):
    dry, real, wanted = DatasetLoader("data", download=False), DatasetLoader("data"), find_card(name)
    note_downloads(dry, wanted, learns_from)
    assert not news.requests
    real.test(wanted)
    if learns_from and learns_from.dataset:
        Learning.load(real, wanted, learns_from.large_splits)
    if learns_from and learns_from.domain:
        load_domain(real, wanted, (), large=learns_from.large_domain)
    assert sorted(dry.pending()) == sorted(request.path[1:] for request in news.requests)
    assert dry.pending().get("kptimes/train", 1_300_000_000) == 1_300_000_000


def test_a_dry_run_downloads_and_writes_nothing(cli, host):
    card(f"{host.url}/test.json")
    assert "remote/test" in cli("run --systems kea --datasets remote.toml --data-dir data --dry-run").out
    assert not host.requests
    assert [path.name for path in Path().iterdir()] == ["remote.toml"]


def test_every_benchmark_is_pinned():
    assert [len(groups()[name]) for name in ("all", "papers", "zs")] == [16, 10, 6]
    for benchmark in (*groups()["all"], *groups()["zs"]):
        assert benchmark.credit
        for source in benchmark.splits.values():
            assert source.documents
            assert source.bytes
            assert source.commit or re.search(r"/[0-9a-f]{40}[/.]", source.url)
            assert source.git_blob or source.sha256 or source.members_sha256 or "github" not in source.url


def test_the_zero_shot_cards_fit_the_real_files(host, sources_dir, monkeypatch):
    for zs in groups()["zs"]:
        source = zs.splits["test"]
        path = source.url.removeprefix("https://raw.githubusercontent.com")
        (file,) = sources_dir.glob(f"{path[1:]}*")
        host.files[path] = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
        splits = {"test": source.model_copy(update={"url": host.url + path})}
        monkeypatch.setitem(bundled_cards(), zs.name, zs.model_copy(update={"splits": splits}))
    loaded = {zs.name: bench.load_dataset(zs.name, data_dir="data") for zs in groups()["zs"]}
    # The files list six more gold phrases, which are empty strings.
    assert {name: (len(found), sum(len(e.gold) for e in found)) for name, found in loaded.items()} == {
        "zs-inspec": (500, 4912),
        "zs-semeval2010": (100, 1506),
        "zs-semeval2017": (494, 8543),
        "zs-duc": (307, 2479),
        "zs-nus": (211, 2458),
        "zs-krapivin": (460, 2641),
    }
