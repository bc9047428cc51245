"""A run's stored errors, and those that the engine records, against `predict` and scikit-learn."""

import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics

from workbench.config.compose import single_request
from workbench.data.load import dataset_from_frame
from workbench.model.file import model_from_json
from workbench.run import names
from workbench.run.execute import Worker
from workbench.sweeps.plan import Planner

OUTPUTS = ["purelin", "logsig", "tansig", "bipolar", "relu"]
CASES = [
    *({"data.target": "kind", "network.output": output} for output in [*OUTPUTS, "softmax"]),
    *({"data.target": "y", "network.output": output} for output in OUTPUTS),
    *({"data.target": ("y", "z"), "network.output": output} for output in OUTPUTS),
]


def table(seed):
    rng = np.random.default_rng(seed)
    a, b = rng.uniform(1, 3, (2, 60))
    kind = np.array(["low", "mid", "high"])[np.digitize(a + rng.normal(0, 0.4, 60), [1.6, 2.2])]
    y, z = a * b + rng.random(60), 900 * np.sqrt(a) + 80 * rng.random(60)
    return pd.DataFrame({"a": a, "b": b, "kind": kind, "y": y, "z": z})


def recomputed(predicted, targets, variances):
    if targets == ("kind",):
        chances = predicted.filter(like="probability_")
        labels = [name.removeprefix("probability_") for name in chances]
        actual = np.equal.outer(predicted["kind"].to_numpy(str), labels) * 1.0
        yield "mse", metrics.mean_squared_error(actual, chances)
        yield "accuracy", metrics.accuracy_score(predicted["kind"], predicted["predicted_kind"])
        with np.errstate(divide="ignore"):
            yield "cross_entropy", -np.log((actual * chances).sum(axis=1)).mean()
        return
    actual, values = predicted[list(targets)], predicted.filter(like="predicted_")
    errors = metrics.mean_squared_error(actual, values, multioutput="raw_values")
    yield "mse", np.mean(errors / variances) if len(targets) > 1 else errors[0]
    yield "r2", metrics.r2_score(actual, values)
    yield "rmse", np.sqrt(errors[0])


@pytest.mark.parametrize("case", CASES, ids=lambda case: "-".join(map(str, case.values())))
@settings(max_examples=10)
@given(
    seed=st.integers(0, 99),
    scale=st.sampled_from(["minmax", "standard", "max"]),
    inputs=st.sampled_from(["none", "log", "auto"]),
    target=st.sampled_from(["none", "log", "sqrt", "cbrt"]),
    variant=st.booleans(),
)
def test_every_stored_error_is_that_of_predict(case, seed, scale, inputs, target, variant):
    classes = case["data.target"] == "kind"
    common = {"data.inputs": ("a", "b"), "network.hidden": 3, "stop.epochs": 5, "seed": seed}
    common |= {"scale": scale, "transform.inputs": inputs, "transform.pca": 2 if seed % 2 else None}
    own = {"transform.target": target, "network.per_target": variant}
    spec = single_request(case | common | ({"split.balance": variant} if classes else own)).spec
    frame, planner = table(seed), Planner()
    dataset = dataset_from_frame(frame, spec.data)
    job = planner.job(spec, dataset)
    record, split = Worker(planner.datasets).run(job), job.setup.preparation.split
    predicted = model_from_json(record.artifacts[names.MODEL_FILE]).predict(frame)
    variances = 1 if classes else frame.loc[split.train, list(dataset.targets)].var(ddof=0)
    history = pd.read_csv(io.BytesIO(record.artifacts[names.HISTORY_FILE]))
    kept = history.iloc[int(record.results["final/best_epoch"])]

    checked = set()
    for part in ("train", "val", "test"):
        for name, value in recomputed(
            predicted.iloc[getattr(split, part)], dataset.targets, variances
        ):
            if (key := f"final/{part}_{name}") in record.results:
                assert record.results[key] == pytest.approx(value, rel=1e-9, abs=1e-12), key
                checked.add(key)
            # Balancing repeats training rows, and each target's network keeps an epoch of its own.
            if f"{name}/{part}" in kept and not variant:
                assert kept[f"{name}/{part}"] == pytest.approx(value, rel=1e-5, abs=1e-9)
    errors = ("mse", "rmse", "r2", "accuracy", "entropy")
    assert checked == {k for k in record.results if k.startswith("final/") and k.endswith(errors)}
