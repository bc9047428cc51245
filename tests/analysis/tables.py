"""Studies made from a table of runs, for cases that real training would not hit on demand."""

from dataclasses import dataclass
from itertools import pairwise

import pandas as pd

from workbench.analysis.choice import choose
from workbench.analysis.contests import contests_of
from workbench.analysis.study import Study
from workbench.run import names


@dataclass
class Source:
    """A store that kept the data out."""

    frame: pd.DataFrame

    def runs(self, study, deleted):
        return self.frame

    def shared_file(self, study, name):
        return None


def runs_of(hidden, errors, *, fold=0, first_seed=0, digest="d", **columns):
    """One run for each validation error. `columns` has `.` spelt `__`, and results bare."""
    sizes = [2, *(int(size) for size in hidden.split("-") if size != "0"), 1]
    results = {
        "train_mse": 1.0,
        "val_mse": errors,
        "test_mse": 1.0,
        "train_rows": 70.0,
        "val_rows": 15.0,
        "test_rows": 15.0,
        "epochs": 10.0,
        "inputs": 2.0,
        "outputs": 1.0,
        "weights": float(sum((n + 1) * m for n, m in pairwise(sizes))),
    }
    settings = {"network.hidden": hidden, "trainer": "lm", "split": "random", "stop.goal": "0.0"}
    settings |= {"data": "table", "data.target": '["y"]', "data.inputs": '["a", "b"]'}
    settings |= {"data.task": "regression", names.DATA_DIGEST: digest}
    stop = columns.pop("stop", "validation")
    for key, value in columns.items():
        (settings if isinstance(value, str) else results)[key.replace("__", ".")] = value
    configuration = repr(sorted(settings.items()))
    seeds = [str(first_seed + seed) for seed in range(len(errors))]
    identities = [f"{configuration} fold {fold} seed {seed}" for seed in seeds]
    return pd.DataFrame(
        {"run_id": identities, "status": "FINISHED", "started": 0, "seed": seeds}
        | {"deleted": False, names.ORIGIN: "sweep", "split.fold": str(fold), **settings}
        | {names.ROLE: names.TRAINING, names.CONFIGURATION: configuration}
        | {names.IDENTITY: identities, names.SPLIT_DIGEST: str(fold), names.STOP_REASON: stop}
        | {f"final/{key}": value for key, value in results.items()}
    )


def study_of(*frames, name="study"):
    return Study(name, Source(pd.concat(frames, ignore_index=True)))


def contests(*studies, rank_by="auto"):
    return contests_of({study: study.runs for study in studies}, rank_by)


def chosen(study):
    found = contests(study)
    return choose(found, found[0].table)


def near(level, count=10):
    """Errors that scatter by a few per cent around a level, differently for each level."""
    return [level * (1 + 0.02 * (hash((level, seed)) % 101 / 50 - 1)) for seed in range(count)]
