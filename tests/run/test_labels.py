import numpy as np
import pandas as pd
import pytest

from workbench.config.compose import shipped_composer
from workbench.config.grid import Grid
from workbench.run import labels, names
from workbench.run.settings import Settings
from workbench.sweeps.plan import Planner, plan_requests


def setups(*overrides):
    composer = shipped_composer()
    plan = plan_requests(composer.requests(Grid(composer.loader, overrides)), Planner())
    (planned,) = plan.studies.values()
    return [each.job.setup for each in planned.values()]


def compared(found):
    sizes = {names.INPUTS: 2, names.OUTPUTS: 1}
    runs = pd.DataFrame([setup.params | setup.tags | sizes for setup in found])
    return [described.label for described in labels.describe(runs).values()]


@pytest.fixture
def dated(tmp_path):
    table = pd.DataFrame(np.random.default_rng(0).random((60, 4)), columns=["a", "b", "logSD", "y"])
    table.insert(0, "day", pd.date_range("2024-01-01", periods=60, freq="MS"))
    table.to_csv(tmp_path / "dated.csv", index=False)
    return f"data.path='{tmp_path / 'dated.csv'}'"


@pytest.mark.parametrize(
    ("overrides", "expected"),
    [
        ("trainer=br network.hidden=4", "4-4-3 br"),
        ("network.hidden=0 network.activation=relu", "4-3 lm"),
        ("network.hidden=4-2 network.activation=relu", "4-4-2-3 lm, relu"),
        ("stop.epochs=200 stop.patience=null", "4-10-3 lm, 200 epochs, no patience"),
        ("trainer=gd trainer.learning_rate=1e-5", "4-10-3 gd, learning rate 1e-5"),
        ("split=kfold split.fold=2 scale=none", "4-10-3 lm, no scaling, cross-validated"),
        ("transform.pca=2 init=uniform", "2-10-3 lm, uniform initial weights, PCA 2"),
    ],
)
def test_a_stored_label_has_the_network_and_what_is_not_the_default(overrides, expected):
    (setup,) = setups("data=iris", *overrides.split())
    assert setup.params[names.LABEL] == expected


def test_what_the_split_found_is_no_setting(dated):
    (setup,) = setups(dated, "data.ignore=[logSD]")
    assert (setup.params["split"], setup.params["split.time"]) == ("block", "day")
    assert setup.label.endswith("-10-1 lm, without logSD")
    assert compared(setups(dated, "network.hidden=2,3")) == ["2-2-1 lm", "2-3-1 lm"]
    assert "ordered by day" in compared(setups(dated, "split=block", "split.time=auto,none"))[0]


def test_distinct_configurations_have_distinct_labels():
    found = setups(
        "data=iris", "trainer=lm,gdm", "trainer.momentum=0.9,0.9000001", "transform.pca=null,4",
        "split=auto,kfold", "split.balance=true,false", "network.output=auto,logsig",
        "search=none,genetic", "stop.restore=best,last",
    )  # fmt: skip
    assert len({setup.label for setup in found}) == len(found) == 192
    assert not [label for label in compared(found) if "variant" in label or "=" in label]


def test_long_lists_that_differ_in_the_middle_read_differently():
    first, second = (
        labels.words({"data.ignore": (*"abcde", middle, *"vwxyz")}) for middle in ("m", "n")
    )
    assert first != second


def test_a_users_column_name_stays_text():
    settings = Settings.of({"split.group": "1", "split.time": "null", "stop.goal": "null"})
    assert settings == {"split.group": "1", "split.time": "null", "stop.goal": None}
