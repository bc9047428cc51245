import io

import numpy as np
import pandas as pd
import pytest

from workbench import load
from workbench.data.builtin import built_in_columns
from workbench.data.spec import DataSpec


def test_the_least_dose_and_the_next_experiments_of_the_ozone_study(workbench, folder):
    workbench("fit", "data=ozone", "fit.effort=0.1", "workers=1")
    goal = ["ozone", "--minimize", "ozone", "--hold", "uv254=0.1", "--at-least"]
    done = workbench("optimize", *goal, "removal=80")
    [best] = pd.read_csv(io.StringIO(done.stdout)).itertuples()
    doses = np.linspace(1.2, 5, 3801)
    removals = load("ozone").values({"ozone": doses, "uv254": np.full(len(doses), 0.1)})[:, 0]
    assert best.ozone == pytest.approx(doses[removals >= 80][0], abs=0.001)
    assert best.lower_removal < 80 <= best.predicted_removal
    assert "but part of its 90% interval does not" in done.stderr

    done = workbench("optimize", *goal, "removal=120", "-o", "nearest.csv", status=3)
    assert "No setting found gives removal at least 120. The nearest is" in done.stderr
    assert pd.read_csv("nearest.csv")["predicted_removal"][0] > 90

    done = workbench("suggest", "ozone", "-n", "3", "--maximize", "removal")
    proposed = pd.read_csv(io.StringIO(done.stdout))
    assert len(proposed) == 3
    assert proposed.merge(pd.DataFrame(built_in_columns(DataSpec(name="ozone")))).empty
    assert "without its rows" not in done.stderr
