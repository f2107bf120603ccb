"""Fixtures. No test reaches any host but loopback, or the user's cache."""

import json
import os
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest
from browsing import browser, visit  # noqa: F401 (fixtures)
from helpers import lacking
from hypothesis import settings
from tiny_models import write_bert, write_gpt2
from typer.testing import CliRunner

from bench.cli import app

settings.register_profile("quick", max_examples=60, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")

REAL_DATA = os.environ.get("BENCH_DATA_DIR")
REAL_DATA = REAL_DATA and Path(REAL_DATA).absolute()
os.environ["HF_HUB_OFFLINE"] = "1"
# Tiny models gain nothing from threads, and on a busy machine lose a great deal.
os.environ["OMP_NUM_THREADS"] = "1"

SLOWEST = [
    "neural_systems",
    "real_data",
    "acm",
    "other_benchmarks",
    "reports",
    "generators",
    "zero_shot_real",
    "faults",
    "staleness",
    "cluster",
    "check",
    "run",
    "docs",
    "explorer",
    "spanrank",
]


def pytest_collection_modifyitems(items):
    """Start the slowest files first, so that no process is left to finish them alone."""
    ranks = {f"test_{name}": rank for rank, name in enumerate(SLOWEST)}
    items.sort(key=lambda item: ranks.get(item.path.stem, len(ranks)))


@pytest.fixture(scope="session")
def data_dir():
    if not REAL_DATA or not (REAL_DATA / "inspec").is_dir():
        lacking("needs the real benchmarks: point BENCH_DATA_DIR at them")
    return REAL_DATA


@pytest.fixture(scope="session")
def reference_dir(data_dir):
    folder = data_dir.parent / "reference"
    if not (folder / "scores.json").is_file():
        lacking("needs peers' predictions and their scores, in a folder `reference` beside BENCH_DATA_DIR")
    return folder


@pytest.fixture(scope="session")
def sources_dir(data_dir):
    folder = data_dir.parent / "sources"
    if not folder.is_dir():
        lacking("needs the hosts' files, in a folder `sources` beside BENCH_DATA_DIR")
    return folder


@pytest.fixture(scope="session", autouse=True)
def session_cache(tmp_path_factory):
    """For wider fixtures. Its data folder is read-only, so nothing is ever downloaded into it."""
    os.environ["BENCH_CACHE_DIR"] = str(tmp_path_factory.mktemp("cache"))
    closed = tmp_path_factory.mktemp("no-data")
    closed.chmod(0o555)
    os.environ["BENCH_DATA_DIR"] = str(closed)


@pytest.fixture(autouse=True)
def isolated(session_cache, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("BENCH_CACHE_DIR", str(tmp_path / "cache"))


@pytest.fixture(autouse=True)
def figures_only_where_asked_for(request, monkeypatch):
    """Drawing takes a second or two, which only the tests of reports have a use for."""
    if not request.node.get_closest_marker("figures"):
        monkeypatch.setattr("bench.reporting.report.write_figures", lambda *_: [])


@pytest.fixture
def cli():
    """Run `bench` with the words of a string, then any other arguments, and check its exit status."""

    def invoke(line, *more, status=0, stdin=None):
        result = CliRunner().invoke(
            app, [*line.split(), *map(str, more)], input=stdin, catch_exceptions=False
        )
        assert result.exit_code == status, result.output
        parsed = None
        with suppress(ValueError):
            parsed = json.loads(result.stdout)
        return SimpleNamespace(out=result.stdout, err=result.stderr, json=parsed)

    return invoke


@pytest.fixture
def server():
    """A loopback server. `answers[path]` lists (status, body, headers) to give in turn; the last repeats."""
    answers, requests = {}, []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            queue = answers.get(self.path, [(404, b"", {})])
            status, body, headers = queue.pop(0) if len(queue) > 1 else queue[0]
            self.send_response(status)
            for name, value in {"Content-Length": len(body), **headers}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as httpd:
        threading.Thread(target=httpd.serve_forever, args=(0.01,), daemon=True).start()
        yield SimpleNamespace(url=f"http://127.0.0.1:{httpd.server_port}", answers=answers, requests=requests)
        httpd.shutdown()


@pytest.fixture(scope="session")
def tiny_gpt2(tmp_path_factory):
    return write_gpt2(tmp_path_factory.mktemp("models") / "tiny-gpt2")


@pytest.fixture(scope="session")
def tiny_bert(tmp_path_factory):
    return write_bert(tmp_path_factory.mktemp("models") / "tiny-bert")
