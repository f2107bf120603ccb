"""The `bench` command. Each command imports what it needs when it runs, so that `--help` is quick."""

import gc
import io
import sys

import typer

from bench.cli import cache, check, compare, data, extract, listing, report, run, score, table, train, tune
from bench.cli.console import command
from bench.core import defaults

app = typer.Typer(
    help="Run keyphrase extractors on the standard benchmarks, and score them all alike.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for function in (
    run.run,
    tune.tune,
    score.score,
    report.report,
    table.table,
    compare.compare,
    check.check,
    extract.extract,
    train.train,
):
    app.command()(command(function))
app.command("list")(command(listing.list_all))

data_app = typer.Typer(
    help="Download the datasets, or describe them.", no_args_is_help=True, rich_markup_mode=None
)
data_app.command()(command(data.fetch))
data_app.command()(command(data.stats))
app.add_typer(data_app, name="data")

cache_app = typer.Typer(rich_markup_mode=None)
cache_app.callback(invoke_without_command=True)(command(cache.show))
cache_app.command()(command(cache.clear))
app.add_typer(cache_app, name="cache")


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"keyphrase-bench {version('keyphrase-bench')}")
        raise typer.Exit


@app.callback()
def _options(
    version: bool = typer.Option(
        False, "--version", callback=_print_version, is_eager=True, help="Print the version."
    ),
) -> None:
    pass


def main() -> None:
    gc.set_threshold(defaults.GC_THRESHOLD)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A console may lack a phrase's characters.
    sys.exit(app(prog_name="bench"))
