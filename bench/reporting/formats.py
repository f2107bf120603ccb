"""Writing a table as Markdown, LaTeX and CSV. Whatever a user named stays text in each."""

import csv
import io
import re
import unicodedata
from itertools import groupby

from tabulate import tabulate

from bench.io.spreadsheets import guard
from bench.reporting.table import Table, Value

_LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{character: f"{{{character}}}" for character in "[]*"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}\allowbreak{}",
    "±": r"$\pm$",
    "–": "--",
    "†": r"\dag{}",
    "‡": r"\ddag{}",
    "§": r"\S{}",
    "¶": r"\P{}",
    "°": r"\textdegree{}",
}
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)
_LONG_TABLE_ROWS = 45
_CAPTION_POINTS, _MOST_NOTE_POINTS = 60, 270
_EXTRAS = {"deviation": " sd", "k": " k"}


def markdown(table: Table) -> str:
    def cell(value: str | Value) -> str:
        if isinstance(value, str):
            return escape_markdown(value)
        return (f"**{value.text}**" if value.bold else value.text) + escape_markdown(value.symbols)

    rows = [list(map(cell, row)) for block in table.without_repeats() for row in block]
    alignment = ["right" if numeric else "left" for numeric in table.numeric]
    grid = tabulate(
        rows,
        list(map(cell, table.header)),
        "pipe",
        colalign=alignment if rows else None,
        disable_numparse=True,
    )
    notes = [f"- {escape_markdown(note)}" for note in table.notes]
    notes += [f"- {name.capitalize()}: `{fact}`" for name, fact in table.facts.items()]
    return "\n".join([f"# {escape_markdown(table.title)}", "", grid, "", *notes, ""])


def escape_markdown(text: str) -> str:
    plain = " ".join(text.split()).replace("&", "&amp;").replace("<", "&lt;")
    return re.sub(r"([\\`*_\[\]|$~])", r"\\\1", plain)


def latex(table: Table) -> str:
    """Write a float that shrinks to fit the page, or a longtable if it has too many rows for that."""

    def cell(value: str | Value) -> str:
        if isinstance(value, str):
            return escape_latex(value)
        text = (
            escape_latex(value.text) if value.number is None else escape_latex(value.text).replace("-", "$-$")
        )
        text = rf"\textbf{{{text}}}" if value.bold else text
        return text + (rf"\rlap{{\textsuperscript{{{escape_latex(value.symbols)}}}}}" if value.marks else "")

    def line(row: list[str | Value]) -> str:
        return " & ".join(map(cell, row)) + r" \\"

    columns = "".join("r" if numeric else "l" for numeric in table.numeric)
    head = [r"\toprule", *_latex_header(table), r"\midrule"]
    body = "\n\\midrule\n".join("\n".join(map(line, block)) for block in table.without_repeats())
    title = re.sub(r"^Table \d: (.)", lambda match: match[1].upper(), table.title)  # LaTeX numbers it.
    caption = rf"\caption{{{escape_latex(title)}}}"
    remarks = [*table.notes, *(f"{name.capitalize()}: {fact}" for name, fact in table.facts.items())]
    notes = [
        r"\begin{flushleft}\scriptsize",
        *(escape_latex(note) + r"\par" for note in remarks),
        r"\end{flushleft}",
    ]
    if len(table.rows) > _LONG_TABLE_ROWS:
        start = [r"% Needs \usepackage{booktabs,longtable}.", r"{\scriptsize\setlength{\tabcolsep}{4pt}"]
        start += [
            rf"\begin{{longtable}}{{{columns}}}",
            caption + r" \\",
            *head,
            r"\endfirsthead",
            *head,
            r"\endhead",
        ]
        return "\n".join([*start, body, r"\bottomrule", r"\end{longtable}}", *notes, ""])
    start = [r"% Needs \usepackage{booktabs,graphicx}.", r"\begin{table*}", r"\centering\small", caption]
    # About 80 characters of the notes fit a line of 8 points. Notes that would crowd out the table follow it.
    points = 8 * sum(len(note) // 80 + 1 for note in remarks)
    inside, after = (notes, []) if points <= _MOST_NOTE_POINTS else ([], notes)
    room = rf"\dimexpr\textheight-{_CAPTION_POINTS + (points if inside else 0)}pt\relax"
    start += [
        rf"\resizebox*{{!}}{{\ifdim\totalheight>{room}{room}\else\totalheight\fi}}{{%",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{columns}}}",
    ]
    end = [r"\bottomrule", r"\end{tabular}}}", *inside, r"\end{table*}", *after]
    return "\n".join([*start, *head, body, *end, ""])


def _latex_header(table: Table) -> list[str]:
    """Write the headings, below a line that names each group of columns once, if there are groups."""
    groups = table.groups or [""] * len(table.header)
    names = (name.removeprefix(group) for name, group in zip(table.header, groups, strict=True))
    spans, rules, first = [], [], 1
    for group, columns in groupby(groups):
        count = len(list(columns))
        spans.append(rf"\multicolumn{{{count}}}{{c}}{{{escape_latex(group)}}}")
        if group:
            rules.append(rf"\cmidrule(lr){{{first}-{first + count - 1}}}")
        first += count
    above = [" & ".join(spans) + r" \\", " ".join(rules)] if rules else []
    return [*above, " & ".join(map(escape_latex, names)) + r" \\"]


def escape_latex(text: str) -> str:
    return "".join(map(_latex_character, " ".join(unicodedata.normalize("NFC", text).split())))


def _latex_character(character: str) -> str:
    """pdfLaTeX stops at a character that its default fonts lack, so such a one is spelled as its number."""
    if character in _LATEX:
        return _LATEX[character]
    base, *accents = list(unicodedata.normalize("NFD", character))
    if base.isascii() and base.isprintable() and len(accents) < 2 and _ACCENTS.keys() >= set(accents):
        return f"\\{_ACCENTS[accents[0]]}{{{base}}}" if accents else base
    return character if character in "ßæÆøØłŁœŒ‘’“”—" else f"{{[U+{ord(character):04X}]}}"


def comma_separated(table: Table) -> str:
    """Write plain numbers. Deviations and tuned lengths get columns, and marks are spelled out in `notes`."""
    extras = [
        [field for field in _EXTRAS if any(getattr(row[at], field, None) is not None for row in table.rows)]
        for at in range(len(table.header))
    ]
    header = [
        name + suffix
        for name, own in zip(table.header, extras, strict=True)
        for suffix in ("", *map(_EXTRAS.__getitem__, own))
    ]
    output = io.StringIO()
    writer = csv.writer(output, lineterminator="\n")
    writer.writerow(map(guard, [*header, "notes", *table.facts]))
    for row in table.rows:
        fields: list[str | float | None] = []
        marked: dict[str, list[str]] = {}
        for name, value, own in zip(table.header, row, extras, strict=True):
            if isinstance(value, str):
                fields += [guard(value), *(None for _ in own)]
                continue
            digits = max(4, int(value.form.rpartition(".")[2].strip(",f") or 0))
            fields.append(value.word.strip("–") if value.number is None else round(value.number, digits))
            fields += [extra and round(extra, digits) for extra in (getattr(value, field) for field in own)]
            for mark in value.marks:
                marked.setdefault(mark.meaning, []).append(name)
        notes = "; ".join(f"{meaning} ({', '.join(names)})" for meaning, names in marked.items())
        writer.writerow([*fields, guard(notes), *table.facts.values()])
    return output.getvalue()


FORMATS = {"md": markdown, "tex": latex, "csv": comma_separated}
