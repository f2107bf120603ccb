"""Compiling the tables that reports write."""

import shutil
import subprocess
from pathlib import Path

from helpers import lacking


def compile_latex(folder):
    if not shutil.which("pdflatex"):
        lacking("needs pdflatex")
    tables = "".join(f"\\input{{{path}}}\\clearpage\n" for path in Path(folder).glob("*.tex"))
    preamble = r"\documentclass{article}\usepackage{booktabs,graphicx,longtable}\begin{document}"
    Path("paper.tex").write_text(f"{preamble}\n{tables}\\end{{document}}")
    done = subprocess.run(
        ["pdflatex", "-interaction=nonstopmode", "-no-shell-escape", "paper.tex"], capture_output=True
    )
    assert done.returncode == 0, done.stdout.decode(errors="replace")[-2000:]
    return Path("paper.log").read_text(errors="replace")
