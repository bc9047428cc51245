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
