"""Runs the real pdfLaTeX."""

import shutil
import subprocess

import pytest


def compile_latex(path):
    """Fails on an error, or on a character that the font lacks. Returns the log."""
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not installed")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", path.name]
    done = subprocess.run(command, cwd=path.parent, capture_output=True, timeout=200)
    log = path.with_suffix(".log").read_text(errors="replace")
    assert done.returncode == 0 and path.with_suffix(".pdf").exists(), log[-2000:]
    assert "Missing character" not in log
    return log


def compile_paper(folder, files):
    """A paper that inputs the files, each as its own floats allow."""
    inputs = "".join(
        f"\\input{{{file.relative_to(folder).as_posix()}}}\\clearpage\n" for file in files
    )
    (folder / "paper.tex").write_text(
        "\\documentclass{article}\\usepackage{booktabs,graphicx}\\begin{document}\n"
        f"\\listoftables\n{inputs}\\typeout{{The paper is whole.}}\\end{{document}}\n"
    )
    log = compile_latex(folder / "paper.tex")
    assert "The paper is whole." in log
    return log
