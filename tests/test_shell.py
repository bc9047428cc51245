"""The commands that we print and those in the docs, as each shell reads them."""

import re
import shlex
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.test_docs import PAGES, blocks
from workbench import shell

WORD = re.compile(r'(?:[^\s"]|"[^"]*")+|"')
EVERYDAY = [
    "data.target=Removal (%)",
    "data.target=Cost ($)",
    "data.target=$/kg",
    "data.ignore=['a,b',c]",
    r"data.path=C:\Users\Jörg's 数据\R&D^2.csv",
    "--maximize=a<b|c;d",
    "seed=range(30)",
    "-a.b",
    "~trainer.mu",
    "@a",
    "a,",
]


def reads_alike(typed):
    """Whether a word has only what all three shells take literally, in and out of its quotes."""
    word = typed.replace('"', "")
    bare = re.sub(r'"[^"]*"', "x", typed)
    return shell.quote(bare) == bare and shell.quote(word) in (word, f'"{word}"')


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_in_the_docs_suit_every_shell(page):
    """Use double quotes, and no comment, redirection or continuation.

    A block for one shell alone is marked bat, powershell or bash.
    """
    lines = "".join(blocks(page, "sh")).splitlines()
    lines += re.findall(r"^ *\$ (.*)", "".join(blocks(page, "console")), re.MULTILINE)
    assert [word for line in lines for word in WORD.findall(line) if not reads_alike(word)] == []
    text = page.read_text(encoding="utf-8")
    assert re.findall(r"(?:`|`workbench [^`]* )'[a-z_.]+=[^`]*`", text) == []


@pytest.mark.parametrize("word", EVERYDAY)
def test_everyday_words_get_double_quotes(word):
    assert shell.quote(word) == f'"{word}"'


@given(st.lists(st.text("a1 -=,.$\\'\"`!%&*~#([{é“\n", max_size=6), min_size=1, max_size=20))
def test_a_posix_shell_gives_back_any_words(words):
    line = shell.join(words)
    printed = subprocess.check_output(["sh", "-c", rf"printf '%s\0' {line}"], encoding="utf-8")
    assert printed.split("\0")[:-1] == words


def test_other_words_are_written_for_cmd_on_windows(monkeypatch):
    words = ['5" & up', r"\\server\share", "C:\\my data\\", "$HOME"]
    assert shlex.split(shell.join(words)) == words
    monkeypatch.setattr(sys, "platform", "win32")
    assert shell.join(words) == r'"5"" & up" "\\server\share" "C:\my data\\" "$HOME"'
