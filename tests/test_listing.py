"""`bench list`."""

import subprocess
import sys


def test_list_shows_everything_without_heavy_imports(cli):
    program = "import sys\nfrom bench.cli import app\napp(['list'], standalone_mode=False)\n"
    program += "assert not {'torch', 'nltk', 'sklearn', 'transformers'} & set(sys.modules)"
    shown = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout
    assert all(name in shown for name in ("tntkid-lm-pos", "pke:MODEL", "jptimes", "chan", "model-labelled"))
    assert ["layers", "8", "3", "1"] in [line.split() for line in cli("list tntkid").out.splitlines()]
