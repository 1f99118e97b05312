"""The manual's examples run, and print what it says."""

import doctest
import json
import re
import shlex

import pytest

import analytic
import montecarlo
import multidescent as md
from multidescent.cli import run
from tests.helpers import ROOT

PAGES = {
    path.name: path.read_text(encoding="utf-8")
    for path in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
}
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def blocks(name, language):
    return "\n".join(re.findall(rf"```{language}\n(.*?)```", PAGES[name], re.DOTALL))


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")


@pytest.mark.parametrize("name", [name for name in PAGES if blocks(name, "pycon")])
def test_python_examples(name):
    examples = doctest.DocTestParser().get_doctest(blocks(name, "pycon"), {}, name, name, 0)
    failed, attempted = doctest.DocTestRunner(optionflags=FLAGS).run(examples)
    assert attempted and not failed


@pytest.mark.parametrize("name", [name for name in PAGES if blocks(name, "console")])
def test_command_examples(name, capsys):
    for example in blocks(name, "console").split("$ multidescent ")[1:]:
        command, _, expected = example.partition("\n")
        assert run(shlex.split(command)) == 0, command
        assert capsys.readouterr().out.split() == expected.split(), command


def test_the_notebook(tmp_path):
    notebook, names = json.loads((ROOT / "docs/example.ipynb").read_bytes()), {}
    for cell in notebook["cells"]:
        if cell["cell_type"] == "code":
            exec("".join(cell["source"]), names)
    # At n = 5, d = 100 plain simulation gives 0.1993, and the approximation is 0.2016.
    assert names["report"].verdict == "refuted" and "n=5, d=100" in str(names["report"])
    assert "\\toprule" in (tmp_path / "risks.tex").read_text("utf-8")


@pytest.mark.parametrize("package", [analytic, montecarlo, md])
def test_the_reference_has_every_public_name(package):
    section = PAGES["reference.md"].split(f"\n## {package.__name__}\n")[1].split("\n## ")[0]
    assert [name for name in package.__all__ if not re.search(rf"`{name}[(`]", section)] == []


def test_the_results_page_has_every_claim():
    assert [name for name in md.claims() if f"`{name}`" not in PAGES["results.md"]] == []


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_somewhere(name):
    folder = ROOT if name == "README.md" else ROOT / "docs"
    for path, anchor in re.findall(r"\]\(([\w/.-]+\.\w+)(?:#([\w-]+))?\)", PAGES[name]):
        assert (folder / path).exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", PAGES[(folder / path).name], re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", x.lower()).replace(" ", "-") for x in headings]
