import io
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.image import imread

import workbench
from tests.records.commands import command, findings_in
from tests.studies import stored_file, write_table
from workbench.run import names

TARGET = "<b>y</b> in $"
QUICK = {"stop.epochs": 12, "workers": 1}


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    with chdir(home := tmp_path_factory.mktemp("study")):
        frame = write_table("t.csv").drop(columns="b").rename(columns={"y": TARGET})
        sizes = {"network.hidden": [1, 3]}
        workbench.sweep(QUICK, sizes, seed=range(3), data=frame, report=True, quiet=True)
    return home


@pytest.fixture(scope="module")
def study(home):
    """Used from another folder than the one it was opened in."""
    with chdir(home):
        return workbench.study("table")


def test_it_says_what_the_report_says(study, home):
    report = home / "reports/table"
    assert study.findings == findings_in(report)
    printed = pd.read_csv(report / "tables/ranking.csv")
    assert study.ranking["label"].tolist() == printed["Configuration"].tolist()
    np.testing.assert_allclose(study.ranking["value"], printed["Validation MSE"])
    assert set(study.figures) == {file.stem for file in report.glob("figures/*.svg")}
    assert set(study.tables) == {file.stem for file in report.glob("tables/*.csv")}
    assert study.across_tables is None


def test_the_curves_hold_every_epoch_of_every_run(study, home):
    curves = study.curves
    assert not curves.duplicated(["run_id", "part", "epoch"]).any()
    assert len(curves) == 3 * (study.runs[names.EPOCHS] + 1).sum()
    assert set(curves["label"]) == set(study.ranking["label"])
    for _, run in study.runs.iterrows():
        history = pd.read_csv(io.BytesIO(stored_file(run["run_id"], names.HISTORY_FILE, home)))
        own = curves[(curves["run_id"] == run["run_id"]) & (curves["part"] == "val")]
        assert own[["epoch", "mse", "mu"]].equals(
            history[["epoch", "mse/val", "mu"]]
            .set_axis(own.index)
            .rename(columns={"mse/val": "mse"})
        )
        assert set(own["seed"]) == {int(run["seed"])}


def test_the_weights_give_the_models_outputs(study):
    first, second = (
        layer.pivot(index="input", columns="neuron", values="weight")
        for _, layer in study.weights.groupby("layer")
    )
    hidden = np.tanh(0.3 * first.loc["a"] + first.loc["bias"])
    output = hidden @ second.drop("bias") + second.loc["bias"]
    (network,) = study.model.members
    assert output[TARGET] == pytest.approx(network.forward(np.array([[0.3]])).item())


def test_a_saved_figure_keeps_the_labels_outside_its_panel(study, tmp_path):
    figure = study.figures["ranking"]
    figure.savefig(tmp_path / "ranking.png", dpi=50)
    picture = imread(tmp_path / "ranking.png")
    assert picture.shape[1] > 50 * (figure.get_figwidth() + 0.5)
    assert (picture[:, 0] == 1).all()
    assert ">1-3-1 lm<" in figure._repr_svg_()


def test_a_notebook_gets_the_verdict_with_names_as_text(folder):
    frame = write_table("t.csv", rows=30)
    workbench.sweep(QUICK, data=frame, study=TARGET, split="none", quiet=True)
    study = workbench.study()
    page = study._repr_html_()
    assert study.verdict[0] in page and study.verdict[0] in repr(study)
    assert "&lt;b&gt;y&lt;/b&gt; in $" in page and TARGET not in page
    assert set(study.curves["part"]) == {"train"}
    assert not Path("reports").exists()


def test_it_stays_as_it_was_opened(folder):
    workbench.sweep(QUICK, data="wave", split="none", quiet=True)
    study = workbench.study("wave")
    workbench.sweep(QUICK, {"network.hidden": 2}, data="wave", split="none", quiet=True)
    assert study.tables["results"]["Configuration"].tolist() == ["1-10-1 lm"]
    assert study.curves["run_id"].nunique() == 1


def test_a_run_that_is_not_ranked_has_a_label_of_its_own(folder):
    workbench.sweep(QUICK, data="wave", quiet=True)
    command("run data=wave stop.epochs=3")
    labels = workbench.study("wave").runs["label"]
    assert labels.tolist() == ["1-10-1 lm", "1-10-1 lm, 3 epochs (not ranked)"]


def test_a_study_of_several_tables_has_a_joint_ranking_and_no_model(folder):
    workbench.sweep(QUICK, "data=wave,ozone", "network.hidden=1,2", study="two", quiet=True)
    study = workbench.study("two")
    assert study.across_tables["mean_rank"].sum() == 3
    assert set(study.ranking["ranking"]) == {"data ozone", "data wave"}
    with pytest.raises(workbench.InputError, match="several tables"):
        study.model  # noqa: B018
    with pytest.raises(workbench.InputError, match="There is no study 'too'"):
        workbench.study("too")
