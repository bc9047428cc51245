import os
import re
import shutil
import subprocess
import sys

import pytest

from tests.engine.problems import CONF, DEFAULTS, TRAINERS, trainer
from workbench.engine.stop_reasons import STOP_REASONS

ROOT = CONF.parents[1]
MANUAL = (ROOT / "docs" / "trainers.md").read_text("utf-8")


@pytest.mark.parametrize("name", TRAINERS)
def test_the_manual_gives_each_trainers_defaults(name):
    for key, value in trainer(name).settings:
        assert f"`{key}` {value:g}" in MANUAL or f"`{key}` {str(value).lower()}" in MANUAL
    stop = DEFAULTS[name]["stop"]
    assert f"| {name} | {stop['epochs']:,} / {stop['patience'] or 'off'} |" in MANUAL


def test_the_manual_explains_each_stop_reason():
    assert all(f"| `{reason}` |" in MANUAL for reason in STOP_REASONS)


def test_the_example_trainer_passes_the_contract_just_by_existing(tmp_path):
    page = (ROOT / "docs" / "adding-a-trainer.md").read_text("utf-8")
    for part in ("workbench", "conf", "tests/engine"):
        shutil.copytree(ROOT / part, tmp_path / part)
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    for path, text in re.findall(r"`([\w/]+\.(?:py|yaml))`[^`]*:\n\n```\w+\n(.*?)```", page, re.S):
        (tmp_path / path).write_text(text, "utf-8")
    command = [sys.executable, "-m", "pytest", "tests/engine/test_contract.py", "-k", "sign"]
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
