"""What a plug-in's version follows, and which definitions are refused."""

import pickle
import re
import sys
from pathlib import Path

import pytest

from workbench import InputError, plugins
from workbench.config.compose import single_request
from workbench.plugins import registry

IDEAS = """\
import functools
import numpy as np
import helpers
from workbench import plugins

DAMPING = 0.5
WEIGHTS = np.arange(1000.0)
PASSWORD = "hunter2"
RULES = {"soft": lambda g: np.tanh(g)}
gradient = "a global that only shares an attribute's name"

class Schedule:
    floor = 0.001

    def rate(self, epoch):
        return max(1 / epoch, self.floor)

@functools.cache
def scale(n, power=2):
    return n**power if n else scale(1)

@plugins.trainer(rate=0.1)
def first(weights, problem, rate):
    steps = [RULES["soft"](g) * DAMPING for g in problem.gradient(weights)]
    yield helpers.clipped(steps) * Schedule().rate(1) * scale(WEIGHTS[1]) * len(PASSWORD)

@plugins.trainer
def second(weights, problem):
    yield weights * 0.99
"""
HELPERS = """\
LIMIT = 3

def clipped(values):
    return min(values, LIMIT)

def unused():
    return 7
"""


def loaded(old="", new=""):
    assert old in IDEAS + HELPERS
    Path("ideas.py").write_text(IDEAS.replace(old, new), "utf-8")
    Path("helpers.py").write_text(HELPERS.replace(old, new), "utf-8")
    return {each.name: each.as_it_stands() for each in registry.load_files(["ideas.py"])}


@pytest.mark.parametrize(
    ("old", "new", "changed"),
    [
        ("* DAMPING", "/ DAMPING", "first"),
        ("DAMPING = 0.5", "DAMPING = 0.6", "first"),
        ("arange(1000.0)", "arange(1001.0)", "first"),
        ("hunter2", "hunter3", "first"),
        ("np.tanh(g)", "np.sinh(g)", "first"),
        ("floor = 0.001", "floor = 0.002", "first"),
        ("1 / epoch", "2 / epoch", "first"),
        ("power=2", "power=3", "first"),
        ("min(values", "max(values", "first"),
        ("LIMIT = 3", "LIMIT = 4", "first"),
        ("0.99", "0.98", "second"),
        ("return 7", "return 8", ""),
        ("only shares", "shares", ""),
        ("import functools\n", "# Every line moves down.\nimport functools\n", ""),
    ],
)
def test_an_edit_changes_the_versions_of_the_plug_ins_that_use_it(folder, old, new, changed):
    before, after = loaded(), loaded(old, new)
    assert [name for name in before if before[name] != after[name]] == changed.split()


def test_the_source_is_readable_and_keeps_secrets(folder):
    source = loaded()["first"].source
    for part in ("@plugins.trainer(rate=0.1)\ndef first(", "class Schedule:", "def clipped("):
        assert source.count(part) == 1
    assert "DAMPING = 0.5" in source
    assert "hunter2" not in source
    assert "helpers" not in sys.modules
    assert str(folder) not in sys.path


def test_the_version_ignores_the_folder_and_the_way_windows_saves(folder):
    plain = loaded()
    Path("é x").mkdir()
    for name, text in {"other.py": IDEAS, "helpers.py": HELPERS}.items():
        Path("é x", name).write_text(text, "utf-8-sig", newline="\r\n")
    saved = registry.load_files(["é x/other.py"])
    assert [each.as_it_stands() for each in saved] == list(plain.values())


def test_code_without_source_is_told_apart_by_its_bytecode():
    versions = set()
    for factor in (1, 2, 1):
        exec(f"@trainer\ndef typed(weights, problem): yield {factor} * weights", vars(plugins) | {})
        versions.add(single_request({"trainer": "typed"}).spec.trainer.plugin.version)
    assert len(versions) == 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("@plugins.trainer\ndef lm(w, p): yield w", "lm is the name of a built-in trainer"),
        ("@plugins.trainer\ndef Adam(w, p): yield w", "adam is the name of a built-in trainer"),
        ("@plugins.init\ndef glorot(i, n, r): 0", "glorot is the name of a built-in init"),
        ("@plugins.table\ndef iris(): 0", "iris is the name of a built-in table"),
        ("@plugins.metric\ndef mae(a, p): 0", "mae is the name of a built-in metric"),
        ("plugins.metric(lambda a, p: 0)", "cannot be named <lambda>"),
        ("@plugins.trainer\ndef own(w, p, rate): yield w", "missing a required argument: 'rate'"),
        ("@plugins.trainer(rat=1)\ndef own(w, p): yield w", "own(weights, problem, rat)"),
        ("@plugins.trainer(0.1)\ndef own(w, p): yield w", "takes settings by name"),
        ("@plugins.init(sizes=[1])\ndef own(i, n, r, sizes): 0", "must be a Python number"),
        ("@plugins.table(path='a')\ndef own(path): 0", "cannot have a setting named path"),
        ("import torch_of_mine", "ModuleNotFoundError: No module named 'torch_of_mine'"),
        ("def own(w, p:", "SyntaxError"),
        ("raise SystemExit", "SystemExit"),
    ],
)
def test_a_bad_file_is_refused_with_its_line_and_defines_nothing(folder, text, message):
    good = "from workbench import plugins\n@plugins.metric\ndef fine(a, p): return 0\n"
    Path("bad.py").write_text(good + text, "utf-8")
    with pytest.raises(InputError, match=re.escape(message)) as caught:
        single_request({"plugins": "bad.py"})
    assert str(caught.value).endswith(f"At line 4 of bad.py: {text.splitlines()[0]}")
    assert not registry.definitions()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("plugins=absent.py", "there is no file absent.py"),
        ("plugins=helpers.py", "helpers.py defines no plug-in"),
        ("plugins=ideas.py,copy.py", "both define a trainer first"),
        ("trainer=mine", "add plugins=FILE"),
        ("plugins=ideas.py trainer=frist", "Did you mean first"),
        ("plugins=ideas.py trainer=first +trainer.rat=1", "Did you mean trainer.rate"),
        ("plugins=ideas.py trainer=first trainer.rate=fast", "trainer.rate needs a number"),
        ("plugins=ideas.py report.rank_by=wurst", "report.rank_by cannot be wurst"),
    ],
)
def test_bad_settings_are_refused_before_anything_is_stored(folder, workbench, words, message):
    for name, text in {"ideas.py": IDEAS, "copy.py": IDEAS, "helpers.py": HELPERS}.items():
        Path(name).write_text(text, "utf-8")
    assert message in workbench("sweep", *words.split(), status=2).stderr
    assert not Path("mlflow.db").exists()


def test_a_folder_of_helpers_is_followed_and_travels(folder):
    Path("parts").mkdir()
    Path("own.py").write_text(
        "import parts.rule\nfrom workbench import plugins\n"
        "@plugins.metric\ndef own(actual, predicted):\n    return parts.rule.value()\n"
    )
    sent = []
    for number in (1, 2):
        Path("parts/rule.py").write_text(f"def value():\n    return {number}\n")
        sent.append(pickle.dumps(single_request({"plugins": "own.py"}).metrics))
    (first,), (second,) = map(pickle.loads, sent)
    assert first != second
    assert (first.call(0, 0), second.call(0, 0)) == (1, 2)
