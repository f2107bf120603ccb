"""`bench list`."""

import subprocess
import sys

import pytest

from bench.data.cards import bundled_cards


def test_list_shows_everything_without_heavy_imports(cli):
    program = "import sys\nfrom bench.cli import app\napp(['list'], standalone_mode=False)\n"
    program += "assert not {'torch', 'nltk', 'sklearn', 'transformers'} & set(sys.modules)"
    shown = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout
    assert all(name in shown for name in ("tntkid-lm-pos", "pke:MODEL", "jptimes", "chan", "model-labelled"))
    assert ["layers", "8", "3", "1"] in [line.split() for line in cli("list tntkid").out.splitlines()]


@pytest.mark.parametrize("name", bundled_cards())
def test_a_dataset_is_shown_with_its_credit_addresses_and_checksums(cli, name):
    card, shown = bundled_cards()[name], cli("list", name).out
    files = [file for source in card.splits.values() for file in (source, source.keywords) if file]
    assert all(fact in shown for file in files for fact in (file.url, file.sha256, card.credit) if fact)
