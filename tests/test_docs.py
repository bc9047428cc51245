import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from workbench.config.compose import shipped_composer
from workbench.config.grid import Grid
from workbench.config.tree import leaf_keys

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    text = page.read_text(encoding="utf-8")
    return re.findall(rf"^ *```{language}\n(.*?)^ *```", text, re.MULTILINE | re.DOTALL)


# The page on plug-ins needs its files, and has a test of its own.
WITH_COMMANDS = [page for page in PAGES if blocks(page, "console") and page.name != "plugins.md"]


@pytest.mark.parametrize("page", WITH_COMMANDS, ids=lambda p: p.name)
def test_the_commands_run(page, folder, workbench):
    shutil.copytree(ROOT / "docs", "docs")
    text = "".join(blocks(page, "console")).replace("\\\n", " ")
    commands = re.findall(r"^ *\$ (.*)", text, re.MULTILINE)
    assert commands
    for command in commands:
        program, *arguments = shlex.split(command, comments=True)
        assert program == "workbench"
        workbench(*arguments)


def test_the_python_examples_run(folder):
    script = "\n".join(blocks(ROOT / "docs/python.md", "python"))
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert (folder / "diabetes.json").exists()


def links(page):
    """The file and the anchor of each link within the project."""
    found = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", page.read_text(encoding="utf-8"))
    return [((page.parent / name).resolve() if name else page, anchor) for name, anchor in found]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    assert [file for file, _ in links(page) if not file.exists()] == []
    assert [(file, to) for file, to in links(page) if to and to not in anchors(file)] == []


def test_the_readme_links_every_page():
    readme, *pages = PAGES
    assert {page.resolve() for page in pages} <= {file for file, _ in links(readme)}


def test_the_reference_names_every_setting():
    composer = shipped_composer()
    ((_, config),) = composer.configs(Grid(composer.loader, []))
    reference = (ROOT / "docs/settings.md").read_text(encoding="utf-8")
    keys = [
        key.removesuffix(".name") for key in leaf_keys(config) if not key.startswith("trainer.")
    ]
    assert [key for key in keys if f"`{key}`" not in reference] == []
