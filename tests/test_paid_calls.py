"""Calls may be paid for: none is made twice, and no key is stored or shown."""

import json
from collections import Counter
from pathlib import Path

import pytest
from helpers import demo_records, phrases_of, read_lines, start, stored_bytes, wait_for, write_system
from hypothesis import given
from hypothesis import strategies as st

import bench
from bench.core.secrets import without_secrets

IDS = [record["id"] for record in demo_records("test")]
ASK = """
def ask(doc, k=None):
    with open("calls.log", "a") as log:
        print(doc.id, file=log)
    return [doc.title]
"""


def calls():
    return Counter(Path("calls.log").read_text().split())


def test_after_a_failure_only_the_unanswered_document_is_asked_again():
    body = f"""
    def extract(self, doc, k):
        found = ask(doc)
        if doc.id == {IDS[5]!r} and not os.path.exists("mended"):
            raise ConnectionError("429")
        return found
    """
    system = write_system(body, header=ASK)
    assert [bench.run(system, "demo", reports=None)[0].status for _ in range(2)] == ["failed"] * 2
    Path("mended").touch()
    (result,) = bench.run(system, "demo", reports=None)
    assert calls() == Counter([*IDS, IDS[5], IDS[5]])
    assert phrases_of(result) == [[record["title"]] for record in demo_records("test")]
    assert len(list(Path("results/local/cells").glob("*/*/*"))) == 2
    assert not list(Path("cache/answers").iterdir())


def test_answers_from_before_a_helper_was_edited_are_not_kept():
    body = "def extract(self, doc, k): return [helper.WORD, 'a' * (1 // (doc.id != helper.BAD))]"
    system = write_system(body, header="import helper")
    for word, bad in (("kelp", IDS[5]), ("reef", "")):
        Path("helper.py").write_text(f"WORD, BAD = {word!r}, {bad!r}")
        (result,) = bench.run(system, "demo", reports=None)
    assert phrases_of(result) == [["reef", "a"]] * 24


@pytest.mark.parametrize("death", ["time.sleep(60)", "os._exit(7)"])
def test_after_a_kill_or_a_workers_death_no_answered_document_is_asked_again(death, cli):
    body = f"""
    def extract(self, doc, k):
        if doc.id == {IDS[9]!r} and not os.path.exists("reached"):
            open("reached", "w").close(); {death}
        return ask(doc)
    """
    line = f"run --systems {write_system(body, header=ASK)} --datasets demo --no-reports"
    with start(line) as process:
        wait_for(Path("reached").exists)
        process.kill() if "sleep" in death else process.communicate()
    cli(line)
    assert calls() == Counter(IDS)


def test_a_slow_batch_has_the_time_of_all_its_documents(cli):
    body = """
    def extract(self, doc, k): return self.extract_batch([doc], k)[0]
    def extract_batch(self, docs, k): return [time.sleep(0.05) or ask(doc) for doc in docs]
    """
    cli(f"run --systems {write_system(body, header=ASK)} --datasets demo --timeout 0.5 --no-reports")
    assert calls() == Counter(IDS)


@pytest.mark.parametrize(("declared", "asked"), [("", 2), ("stable_ranking = True", 1)])
def test_a_rankers_own_list_is_what_it_gives_when_asked_for_k(declared, asked):
    body = f"{declared}\ndef extract(self, doc, k): return ask(doc) and [f'{{n}} of {{k}}' for n in range(k)]"
    (result,) = bench.run(write_system(body, header=ASK), "demo", limit=1, reports=None)
    (line,) = read_lines(result.predictions)
    assert (
        line["keyphrases"]
        == line["ranking"][:10]
        == [f"{n} of {10 if asked == 2 else 50}" for n in range(10)]
    )
    assert (len(line["ranking"]), calls()[IDS[0]], "F1@15" in result.scores) == (50, asked, True)


KEYED = """
import pydantic
class Keyed(bench.Settings):
    api_key: str = ""
    word: pydantic.SecretStr = pydantic.SecretStr("")
    url: str = ""
    headers: dict[str, str] = {}
    max_tokens: int = 1
"""


def test_secrets_are_never_stored_or_shown_and_a_new_one_costs_no_calls(cli, capfd):
    body = f"""
    settings = Keyed()
    def fit(self, training): return {{"used": self.settings.api_key}}
    def save_state(self, folder): pass
    def extract(self, doc, k):
        if doc.id == {IDS[5]!r} and "1" in self.settings.api_key:
            own = self.settings
            raise OSError(f"bad {{own.api_key}} {{own.word.get_secret_value()}} {{own.url}}")
        return ask(doc)
    """
    system = write_system(body, header=ASK + KEYED)

    def options(number):
        values = {
            "api_key": f"hush-{number}a",
            "word": f"hush-{number}b",
            "url": f"https://me:hush-{number}c@host/v1?api-key=hush-{number}d",
            "headers": json.dumps({"Authorization": f"Bearer hush-{number}e", "Accept": "text"}),
            "max_tokens": 9,
        }
        return [f"--set=Mine.{name}={value}" for name, value in values.items()]

    failed = cli(f"run --systems {system} --datasets demo", *options(1), status=1)
    stored = stored_bytes(".")
    mended = cli(f"run --systems {system} --datasets demo", *options(2))
    cli(f"train --system {system} --dataset demo --out model", *options(3))
    shown = "".join([failed.out, failed.err, mended.out, mended.err, *capfd.readouterr()])
    assert b"hush" not in stored + stored_bytes(".") + shown.encode()
    assert "bad *** *** https://***@host/v1?api-key=***" in failed.out
    assert "max_tokens=9" in mended.out
    assert calls() == Counter(IDS)
    assert bench.load_system(system, model="model", api_key="new").settings.api_key == "new"


@given(
    st.sampled_from(
        [
            "api_key",
            "apiKey",
            "OPENAI_API_KEY",
            "x-api-key",
            "hf_token",
            "token",
            "db_password",
            "client_secret",
        ]
    ),
    st.sampled_from(
        ["max_tokens", "eos_token", "sort_key", "author", "keywords", "tokenizer", "token_prune_len"]
    ),
    st.text("abc", min_size=10),
)
def test_secrets_are_told_from_ordinary_settings_by_name(secret, ordinary, value):
    assert without_secrets({"options": [{secret: value, ordinary: value}]}) == {
        "options": [{ordinary: value}]
    }


def test_a_setting_that_only_may_be_a_secret_is_hidden_but_still_tells_systems_apart():
    header = "class Own(bench.Settings):\n    key: str = ''\n    model_key: str = ''"
    system = write_system(
        "settings = Own()\ndef extract(self, doc, k): return [self.settings.key[:4]]", header=header
    )
    found = [
        bench.run(f"{system}[key={key},model_key=gpt-4o-2024-08-06]", "demo", limit=1, reports=None)[0]
        for key in ("kelp-hush-hush", "reef-hush-hush")
    ]
    assert [phrases_of(result) for result in found] == [[["kelp"]], [["reef"]]]
    assert found[0].system == "Mine[model_key=gpt-4o-2024-08-06]"
    assert b"hush" not in stored_bytes("results")


def test_a_key_that_no_setting_holds_is_hidden_in_an_error_too():
    system = write_system(
        "def extract(self, doc, k): raise OSError('GET https://host/?apikey=hush as sk-hush0123456789')"
    )
    assert bench.run(system, "demo", limit=1, reports=None)[0].reason.endswith("?apikey=*** as ***")


def test_a_ranker_that_fails_when_asked_for_more_keeps_its_own_list():
    (result,) = bench.run(
        write_system("def extract(self, doc, k): return doc.body.split()[: k // (k == 10)]"),
        "demo",
        reports=None,
    )
    assert (result.status, result.scores["R@10"] > 0, "F1@15" in result.unavailable) == ("ok", True, True)
