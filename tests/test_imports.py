"""Who may import whom, and what a command may load."""

import ast
import subprocess
import sys

import pytest
from helpers import ROOT

from bench.core import registry

# Data moves one way. Each of these packages of `bench` may import those before it, and bench's own modules.
LAYERS = [
    "data",
    "scoring",
    "results",
    "running",
    "extraction",
    "reporting",
    "papers",
    "api",
    "cli",
    "__main__",
]


def modules(package):
    for path in sorted((ROOT / package).rglob("*.py")):
        nodes = list(ast.walk(ast.parse(path.read_text())))
        imported = {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
        imported |= {
            f"{n.module}.{alias.name}"
            for n in nodes
            if isinstance(n, ast.ImportFrom) and not n.level
            for alias in n.names
        }
        yield (
            path.relative_to(ROOT).with_suffix("").parts,
            {tuple(name.split(".")) for name in imported},
            nodes,
        )


def layer(parts):
    return LAYERS.index(parts[1]) if len(parts) > 1 and parts[1] in LAYERS else -1


def test_the_harness_imports_no_later_layer_and_no_system():
    for own, imported, _ in modules("bench"):
        assert not [name for name in imported if name[0] == "systems" or name[:2] == ("bench", "systems")], (
            own
        )
        if own != ("bench", "__init__"):  # It names the API for type checkers.
            assert not [name for name in imported if name[0] == "bench" and layer(name) > layer(own)], own


def test_the_harness_knows_no_system_by_name():
    # The protocols are named after papers, as three systems are.
    names = set(registry.registered()) - {"tntkid", "transkp", "samrank"}
    for own, _, nodes in modules("bench"):
        assert own[1] == "papers" or not names & {
            node.value for node in nodes if isinstance(node, ast.Constant)
        }, own


def test_systems_import_only_the_core_and_the_scoring_that_they_validate_with():
    for own, imported, _ in modules("systems"):
        layers = {name[1] for name in imported if name[0] == "bench" and layer(name) >= 0}
        assert layers <= ({"scoring"} if own[-1] == "validation" else set()), own


def loaded_by(program):
    listing = "; import sys; print(*sys.modules, file=sys.stderr)"
    done = subprocess.run(
        [sys.executable, "-c", program + listing], capture_output=True, text=True, check=True
    )
    return set(done.stderr.split())


@pytest.mark.parametrize(
    ("arguments", "spared"),
    [
        ("--help", {"pydantic", "numpy"}),
        ("list", {"torch", "transformers", "matplotlib", "sklearn", "yake"}),
        ("run --systems all --datasets demo --dry-run --device cpu", {"torch", "transformers", "sklearn"}),
    ],
)
def test_a_command_loads_no_library_that_it_has_no_use_for(arguments, spared):
    assert not spared & loaded_by(
        f"from bench.cli import app; app({arguments.split()}, standalone_mode=False)"
    )


def test_english_is_stemmed_without_the_second_that_importing_nltk_takes():
    assert not {"nltk", "scipy"} & loaded_by(
        "from bench import text; assert text.key('dying databases') == 'die databas'"
    )
