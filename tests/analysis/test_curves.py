import numpy as np
import pandas as pd

from workbench.analysis.curves import History, band


def history(errors, diverged=False, pace=1.0):
    seconds = pace * np.arange(1, len(errors) + 1)
    return History(pd.DataFrame({"mse/train": errors, "seconds": seconds}), diverged)


def test_a_stopped_run_holds_its_value_and_a_diverged_one_is_worst():
    runs = [history([9.0, 1]), history([8.0, 4, 3, 2]), history([7.0, 0.1], diverged=True)]
    curve = band(runs, "mse/train", "epoch")
    assert curve.at.tolist() == [0, 1, 2, 3]
    assert curve.median.tolist() == [8, 1, 3, 2]
    assert curve.high.tolist() == [9, 4, np.inf, np.inf]


def test_by_seconds_each_run_follows_its_own_clock():
    curve = band([history([4.0, 2, 1]), history([4.0, 2, 1], pace=10)], "mse/train", "seconds")
    assert (curve.low[curve.at > 3] == 1).all()
    assert (curve.high[curve.at < 20] == 4).all()
