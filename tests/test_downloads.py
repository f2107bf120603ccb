"""Downloads, against a loopback server."""

import hashlib
import json
import socket
from pathlib import Path

import pytest
from helpers import demo_records, snapshot

import bench
from bench.data.cards import groups

BODY = "".join(json.dumps(record) + "\n" for record in demo_records("test")).encode()
BLOB = hashlib.sha1(b"blob %d\0" % len(BODY) + BODY).hexdigest()
GOOD = (200, BODY, {})
TRUNCATED = (200, BODY[:500], {"Content-Length": len(BODY)})
CORRUPT = (200, BODY.replace(b"the", b"teh"), {})
FETCH = "data fetch remote.toml --data-dir data"


def card(url, pin=f'git_blob = "{BLOB}"'):
    Path("remote.toml").write_text(f'[splits.test]\ndocuments = 24\nurl = "{url}/test.json"\n{pin}')


@pytest.mark.parametrize("pin", [f'git_blob = "{BLOB}"', f'sha256 = "{hashlib.sha256(BODY).hexdigest()}"'])
@pytest.mark.parametrize("first", [GOOD, TRUNCATED, CORRUPT, (503, b"", {})])
def test_a_passing_fault_is_retried_and_the_file_is_then_used_without_the_network(cli, server, first, pin):
    card(server.url, pin)
    server.answers["/test.json"] = [first, GOOD]
    cli(FETCH)
    assert Path("data/remote/test.jsonl").read_bytes() == BODY
    assert len(bench.load_dataset("remote.toml", data_dir="data")) == 24
    assert len(server.requests) == (1 if first is GOOD else 2)


@pytest.mark.parametrize(
    ("answer", "pin", "cause", "attempts"),
    [
        (TRUNCATED, "", "broke off", 3),
        (CORRUPT, f'git_blob = "{BLOB}"', "checksum", 3),
        ((200, b"<html>Sign in</html>", {}), "", "not a file of documents", 3),
        ((200, b"".join(BODY.splitlines(True)[:10]), {}), "", "10 of 24", 3),
        ((404, b"", {}), "", "404", 1),
        ((200, BODY, {"X-Repo-Commit": "0123456789"}), 'commit = "fe87f81"', "has moved", 1),
    ],
)
def test_a_lasting_fault_leaves_no_file(cli, server, answer, pin, cause, attempts):
    card(server.url, pin)
    server.answers["/test.json"] = [answer]
    assert cause in cli(FETCH, status=1).err
    assert not snapshot("data")
    assert len(server.requests) == attempts


def test_a_redirect_is_followed(cli, server):
    card(server.url, 'commit = "fe87f81"')
    server.answers["/test.json"] = [(302, b"", {"Location": "/store", "X-Repo-Commit": "fe87f81abc"})]
    server.answers["/store"] = [GOOD]
    cli(FETCH)
    assert Path("data/remote/test.jsonl").read_bytes() == BODY


def test_with_no_network_it_says_where_to_put_the_file(cli, tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}"
        card(url)
        result = cli("run --systems textrank --datasets remote.toml --data-dir data --json", status=1)
    assert f"Save {url}/test.json as {tmp_path}/data/remote/test.jsonl" in result.err
    assert result.json[0]["status"] == "failed"
    assert not any(str(tmp_path).encode() in content for content, _ in snapshot("results").values())


def test_a_dry_run_downloads_and_writes_nothing(cli, server):
    card(server.url)
    assert (
        "To download: remote/test"
        in cli("run --systems kea --datasets remote.toml --data-dir data --dry-run").out
    )
    assert not server.requests
    assert [path.name for path in Path().iterdir()] == ["remote.toml"]


def test_every_benchmark_is_pinned():
    assert len(groups()["all"]) == 10
    for benchmark in groups()["all"]:
        for source in benchmark.splits.values():
            assert source.documents
            assert source.commit or any(len(part) == 40 for part in source.url.split("/"))
            assert source.git_blob or "githubusercontent" not in source.url
