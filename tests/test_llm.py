"""The `llm` system, against a mock endpoint on loopback."""

import json
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
from bench.systems.zero_shot.llm.parsing import is_refusal, read_phrases
from helpers import phrases_of, read_lines
from hypothesis import given
from hypothesis import strategies as st

import bench
from bench.io import files

KEY = "sk-test-0123456789abcdef"


def completion(content, finish_reason="stop", **message):
    choice = {"message": {"role": "assistant", "content": content, **message}, "finish_reason": finish_reason}
    return 200, {"choices": [choice], "usage": {"prompt_tokens": 30, "completion_tokens": 7}}, {}


def failure(status, message="No.", **headers):
    return status, {"error": {"message": message}}, {"retry-after-ms": "1", **headers}


@pytest.fixture
def endpoint(monkeypatch):
    """`reply(prompt)` gives each answer. `requests` lists those that came, with their times and keys."""
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    mock = SimpleNamespace(requests=[], reply=lambda _: completion("1. kelp forests\n2. sea otters"))

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            mock.requests.append(
                SimpleNamespace(at=time.monotonic(), key=self.headers["Authorization"], **body)
            )
            status, answer, headers = mock.reply(body["messages"][0]["content"])
            content = json.dumps(answer).encode()
            with suppress(OSError):  # The client may have given up.
                self.send_response(status)
                for name, value in {
                    "Content-Type": "application/json",
                    "Content-Length": len(content),
                    **headers,
                }.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(content)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as httpd:
        threading.Thread(target=httpd.serve_forever, args=(0.01,), daemon=True).start()
        mock.settings = {"base_url": f"http://127.0.0.1:{httpd.server_port}/v1", "model": "mock"}
        mock.system = lambda **changes: bench.load_system("llm", settings=mock.settings | changes)
        yield mock
        httpd.shutdown()


def spelled(found):
    return [phrase.text for phrase in found]


def test_it_has_no_default_address_and_is_not_in_all():
    with pytest.raises(bench.InputError, match="no default endpoint"):
        bench.load_system("llm", settings={"model": "mock"}).require()
    assert "llm" not in str(bench.plan("all", "demo"))


def test_a_run_asks_once_for_each_document_records_tokens_and_stores_no_key(endpoint, tmp_path):
    endpoint.reply = lambda _: completion("\n".join(f"- phrase {number}" for number in range(15)))
    options = {"settings": {"llm": endpoint.settings}, "limit": 4, "reports": None}
    (result,) = bench.run("llm", "demo", **options)
    assert phrases_of(result) == [[f"phrase {number}" for number in range(10)]] * 4
    assert len(read_lines(result.predictions)[0]["ranking"]) == 15
    assert [request.key for request in endpoint.requests] == [f"Bearer {KEY}"] * 4
    (stored,) = map(files.read_json, result.predictions.parent.glob("*diagnostics*"))
    assert '"prompt_tokens": 120, "completion_tokens": 28' in json.dumps(stored)
    (again,) = bench.run("llm", "demo", results="elsewhere", **options)
    assert (phrases_of(again), len(endpoint.requests)) == (phrases_of(result), 4)
    assert not [
        path for path in tmp_path.rglob("*") if path.is_file() and KEY.encode() in files.read_bytes(path)
    ]


def test_an_answer_is_reused_only_for_the_same_request(endpoint):
    endpoint.system().extract_batch(["Kelp {k}.", "Kelp {k}.", " "])
    assert spelled(endpoint.system(timeout=5).extract("Kelp {k}.", 1)) == ["kelp forests"]
    assert len(endpoint.requests) == 1
    endpoint.system(model="other").extract("Kelp {k}.")
    endpoint.system(prompt='{"n": {k}} {text}', temperature=None, extra_body={"top_k": 3}).extract(
        "Kelp {k}.", 20
    )
    last = endpoint.requests[2]
    assert (last.messages[0]["content"], last.top_k) == ('{"n": 20} Kelp {k}.', 3)
    assert not hasattr(last, "temperature")


def test_it_asks_concurrently_and_keeps_the_order(endpoint):
    together = threading.Barrier(3, timeout=20)
    endpoint.reply = lambda prompt: (together.wait(), completion(prompt))[1]
    passages = [f"reef {letter}" for letter in "abcdef"]
    found = endpoint.system(prompt="{text}", concurrency=3).extract_batch(passages)
    assert [spelled(own) for own in found] == [[passage] for passage in passages]


def test_it_waits_as_long_as_a_rate_limit_says(endpoint):
    replies = [completion("kelp"), (429, {}, {"Retry-After": "1"})]
    endpoint.reply = lambda _: replies.pop()
    assert spelled(endpoint.system().extract("Kelp.")) == ["kelp"]
    assert endpoint.requests[1].at - endpoint.requests[0].at >= 1


def test_it_keeps_to_the_requests_a_minute(endpoint):
    started = time.monotonic()
    endpoint.system(requests_per_minute=300).extract_batch(["a", "b", "c", "d"])
    assert endpoint.requests[-1].at - started >= 0.6


def test_a_time_out_is_retried_and_then_costs_only_its_document(endpoint):
    endpoint.reply = lambda prompt: (time.sleep(3 if prompt == "slow" else 0), completion(prompt))[1]
    system = endpoint.system(prompt="{text}", timeout=0.5, retries=1)
    with pytest.raises(bench.BenchError, match=r"no answer within 0\.5 seconds"):
        system.extract_batch(["slow", "quick"])
    asked = len(endpoint.requests)
    assert spelled(system.extract("quick")) == ["quick"]
    assert [request.messages[0]["content"] for request in endpoint.requests].count("slow") == 2
    assert len(endpoint.requests) == asked


@pytest.mark.parametrize(
    ("status", "error", "message"),
    [
        (401, bench.UnavailableError, "Check the key in OPENAI_API_KEY"),
        (404, bench.UnavailableError, "does not serve mock"),
        (429, bench.UnavailableError, "rate limit or quota"),
        (400, bench.BenchError, "Too long for"),
        (500, bench.BenchError, "Too long for"),
    ],
)
def test_a_failure_is_explained_without_the_key_and_is_not_cached(endpoint, status, error, message):
    system, working = endpoint.system(retries=1), endpoint.reply
    endpoint.reply = lambda _: failure(status, f"Too long for {KEY}")
    with pytest.raises(error, match=message) as raised:
        system.extract("Kelp.")
    assert KEY not in str(raised.value)
    endpoint.reply = working
    assert system.extract("Kelp.")


def test_refusals_give_no_phrases_and_are_counted(endpoint):
    replies = {
        "a": completion("I'm sorry, but I can't help with that."),
        "b": completion(None, refusal="No."),
        "c": completion("", "content_filter"),
        "d": completion("1. kelp\n2. sea ot", "length"),
    }
    endpoint.reply = replies.get
    system, documents = endpoint.system(prompt="{text}"), [bench.Document(body=name) for name in replies]
    assert [spelled(found) for found in system.extract_batch(documents)] == [[], [], [], ["kelp"]]
    counts = system.diagnose(documents)
    assert (counts["refusals"], counts["cut_short"], counts["unreadable"]) == (3, 1, 0)


@pytest.mark.parametrize(
    "answer",
    [
        "kelp forests\nsea otters\nI/O",
        "kelp forests; sea otters; I/O.",
        "Keyphrases: kelp forests, sea otters, and I/O",
        'The main keywords of this text are "kelp forests," "sea otters," and "I/O."',
        "The keyphrases are kelp forests, sea otters, and I/O.",
        "**Keywords:** kelp forests,sea otters,I/O",
        "Sure! Here are the keyphrases:\n\n1. Kelp forests\n2) sea otters\n3. I/O\n\nHope it helps, Jo.",
        "Sure, I can do that.\nkelp forests\nsea otters\nI/O\nLet me know if you need more, or fewer.",
        "1. kelp forests 2. sea otters 3. I/O",
        "The keyphrases are: 1. kelp forests, 2. sea otters, 3. I/O",
        "## Result\n- **kelp forests**: they are central\n* *sea otters* - the predator\n• `I/O`",
        "1. **kelp forests** (the habitat)\n2. \"sea otters\".\n**3.** 'I/O'",
        "1. Main topics:\n   - kelp forests\n   - sea otters\n2. Others:\n   - I/O",
        '```json\n["kelp forests", "sea otters", "I/O"]\n```',
        '{"keyphrases": [{"phrase": "kelp forests", "p": 1}, {"phrase": "sea otters"}, {"phrase": "I/O"}]}',
        '["kelp forests", "sea otters", "I/O", "urch',
        "['kelp forests', 'sea otters', 'I/O']",
        "<think>\n1. maybe urchins\n</think>\nkelp forests\nsea otters\nI/O",
        "I'm sorry, I found only three:\n- kelp forests\n- sea otters\n- I/O",
    ],
)
def test_lists_are_read_out_of_chatter(answer):
    assert not is_refusal(answer)
    assert [phrase.lower() for phrase in read_phrases(answer)] == ["kelp forests", "sea otters", "i/o"]


TERMS = ["3D printing", "2.5 GHz band", "C++", ".NET", "1,2-dichloroethane", "Parkinson's disease", "U.S."]
TERMS += ["support vector machine (SVM)", "A* search", "note taking", "keyword extraction", "802.11"]


@given(
    st.lists(st.sampled_from(TERMS), min_size=1, unique=True),
    st.sampled_from(["{}\n", "- {}\n", "7. {}\n", "{}; ", "{}, ", '* "{}"\n']),
)
def test_terms_keep_their_digits_and_marks(terms, form):
    assert read_phrases("".join(map(form.format, terms))) == terms
