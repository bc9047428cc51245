"""Sweeps reuse a stored run of the same NUMERICS_VERSION, so its numbers must stay as they are.

`python -m tests.test_numerics` records new cases, and after a rise of the version all of them.
"""

import json
from pathlib import Path

import pytest

from workbench.config.app import typed_request
from workbench.engine.activation_table import ACTIVATIONS
from workbench.engine.cache import NUMERICS_VERSION
from workbench.engine.trainers import trainer_names
from workbench.run.execute import Worker
from workbench.sweeps.loading import load_dataset
from workbench.sweeps.plan import Planner

FILE = Path(__file__).with_name("numerics.json")
# Short runs on few weights, in which another processor's rounding has no time to grow.
COMMON = "data=surface network.hidden=3 stop.epochs=12 stop.patience=null seed=1"
TOLERANCE = 1e-6
CASES = [
    *(f"trainer={name}{table}" for name in trainer_names() for table in ("", " data=iris")),
    *(f"network.activation={name} network.output={name} trainer=gdx" for name in ACTIVATIONS),
    *(f"init={name}" for name in ("uniform", "glorot", "balanced")),
    *(f"scale={name} trainer=gdx" for name in ("standard", "max", "none")),
    *(f"split={name}" for name in ("kfold", "block", "none")),
    "trainer=br stop.epochs=35 trainer.rival_epochs=20",
    "data=ozone network.hidden=6-3 trainer.mu=10 trainer.weight_decay=0.01",
    "data=diabetes transform.inputs=auto transform.target=log transform.pca=4",
    "data=wine split.balance=true network.output=logsig trainer=rprop",
    "search=genetic search.epochs=3 transform.terms=quadratic stop.patience=2",
]


def numbers(case):
    words = {word.partition("=")[0]: word for word in f"{COMMON} {case}".split()}
    spec, planner = typed_request(list(words.values())).spec, Planner()
    job = planner.job(spec, load_dataset(spec))
    results = Worker(planner.datasets).run(job).results
    return [results.get(f"final/{name}", 0) for name in ("train_mse", "test_mse", "best_epoch")]


@pytest.mark.parametrize("case", CASES)
def test_the_numbers_change_only_with_the_version(case):
    recorded = json.loads(FILE.read_bytes())
    advice = "Record the numbers with python -m tests.test_numerics."
    assert recorded["version"] == NUMERICS_VERSION, advice
    assert case in recorded, advice
    advice = f"If this change is meant, raise NUMERICS_VERSION. {advice}"
    assert numbers(case) == pytest.approx(recorded[case], rel=TOLERANCE), advice


if __name__ == "__main__":
    before = json.loads(FILE.read_bytes())
    kept = before if before["version"] == NUMERICS_VERSION else {}
    now = {"version": NUMERICS_VERSION} | {case: kept.get(case) or numbers(case) for case in CASES}
    lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in now.items())
    FILE.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8", newline="\n")
