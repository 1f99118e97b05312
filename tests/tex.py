"""Compiling with a real TeX, and with no package but those that a table's comment names."""

import os
import re
import shutil
import subprocess

import pytest


def tool(name, *arguments, folder):
    if not shutil.which(name) and not os.environ.get("REQUIRE_TEX"):
        pytest.skip(f"{name} is not installed")
    command = [name, *map(str, arguments)]
    run = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert run.returncode == 0, run.stdout[-2000:] + run.stderr[-2000:]
    return run.stdout


def needed(latex):
    lists = re.findall(r"^% needs \\usepackage\{(.*)\}", latex, re.MULTILINE)
    return list(dict.fromkeys(name for names in lists for name in names.split(", ")))


def compiled(folder, body, packages=None, preamble=""):
    """TeX's log, after a run with no error and no missing glyph."""
    names = ",".join(needed(body) if packages is None else packages)
    head = r"\documentclass{article}" + rf"\usepackage{{{names}}}" * bool(names) + preamble
    (folder / "t.tex").write_text(
        f"{head}\\begin{{document}}\n{body}\n\\end{{document}}", encoding="utf-8"
    )
    tool("pdflatex", "-halt-on-error", "-interaction=nonstopmode", "t.tex", folder=folder)
    log = (folder / "t.log").read_text("utf-8", errors="replace")
    assert "Missing character" not in log and "invalid in math mode" not in log
    return log


def pages(folder, name="t.pdf"):
    return tool("pdftotext", "-layout", name, "-", folder=folder).split("\f")[:-1]
