import sys

import matio
import numpy as np
import pandas as pd
import pytest

from tests.data.reading.samples import load, notes, values
from tests.matlab.toolbox import Network, cell, mapminmax, samples, save
from workbench.data.load import read_rows
from workbench.data.spec import DataSpec, SplitSpec
from workbench.data.splitting.settle import lay_out
from workbench.errors import InputError

pytestmark = pytest.mark.usefixtures("folder")
P, T = samples()[0], samples()[1][:1]
PT, TT = samples(24, seed=1)[0], samples(24, seed=1)[1][:1]
Y = T + np.sin(np.arange(24))
SCALED = mapminmax(P).apply(P), mapminmax(T).apply(T)
WORDS = np.dtypes.StringDType()


def matrices(dataset):
    return [
        [dataset.table.columns[n].tolist() for n in ns] for ns in (dataset.inputs, dataset.targets)
    ]


@pytest.mark.parametrize(
    "variables",
    [
        {"net": Network(P, T), "net_errors": T - Y, "net_outputs": Y, "i": P, "t": T},
        {"x": P, "t": T, "y": Y, "e": T - Y, "tr": {"trainFcn": "trainlm", "perf": Y}},
        {"P": P, "T": T, "pn": SCALED[0], "tn": SCALED[1], "an": Y, "ps": mapminmax(P)},
        {"P": P, "T": T, "p": SCALED[0], "t": SCALED[1]},
        {"houseTargets": T, "houseInputs": P, "outputs": Y},
        {"X": P.T, "t": np.arange(24.0), "y": T.T},
        {"inputs": P, "x": P, "targets": T, "t": T},
        {"spectra": P, "octane": T, "octane_pred": Y, "err": T - Y},
        {"data": {"X": P, "Y": T, "about": "text"}},
    ],
)
def test_outputs_errors_and_scaled_copies_are_not_data(variables):
    assert matrices(load(save(**variables))) == [P.tolist(), T.tolist()]


def test_vectors_are_one_input_among_results_but_several_among_measurements():
    assert load(save(P=P[0], T=T, Y=Y, E=T - Y)).inputs == ("P",)
    assert load(save(x=P[0], u=P[1], y=T)).inputs == ("x", "u")
    assert load(save(x1=P[0], x2=P[1], y1=T)).inputs == ("x1", "x2")


@pytest.mark.parametrize(
    "names",
    [
        "P T Pt Tt",
        "P_train T_train P_test T_test",
        "XTrain YTrain XTest YTest",
        "train_x train_y test_x test_y",
        "input_train output_train input_test output_test",
    ],
)
@pytest.mark.parametrize("tested", [24, 5])
def test_test_matrices_are_the_test_rows(names, tested):
    parts = dict(zip(names.split(), (P, T, PT[:, :tested], TT[:, :tested]), strict=True))
    dataset = load(save(res=np.vstack([P, T]).T, T_sim=Y, **parts))
    whole = np.hstack([P, PT[:, :tested]]), np.hstack([T, TT[:, :tested]])
    assert matrices(dataset) == [matrix.tolist() for matrix in whole]
    assert f"Rows 25–{24 + tested} are" in notes(dataset)
    for kind in "auto", "kfold", "block":
        spec = SplitSpec(kind, val=0.15, test=0.15, seed=1, folds=3, group="auto", time="auto")
        layout = lay_out(dataset, spec)
        for split in layout.split(spec), *(fold.split for fold in layout.folds(spec).trials):
            assert split.test.tolist() == list(range(24, 24 + tested))
            assert len(split.val)


def test_test_rows_that_were_taken_from_the_whole_do_not_train():
    dataset = load(save(P=P, T=T, P_test=P[:, :4], T_test=T[:, :4]))
    assert matrices(dataset)[1] == np.roll(T, -4).tolist()
    assert dataset.tests_from == 21
    assert load("net.mat", sheet="P+T").tests_from is None


def test_several_sets_are_a_question():
    with pytest.raises(InputError, match=r"P1\+T1, P2\+T2. Choose one, as with data.sheet=P1\+T1"):
        load(save(P1=P, T1=T, P2=PT, T2=TT))
    assert matrices(load("net.mat", sheet="P2+T2")) == [PT.tolist(), TT.tolist()]


def test_rows_to_predict_that_could_lie_either_way_are_a_question():
    wanted = dict.fromkeys("abc", "number")
    with pytest.raises(InputError, match=r"square.*data\.variables=rows"):
        read_rows(DataSpec(path=save(new=P[:, :3])), wanted)
    rows = read_rows(DataSpec(path="net.mat", variables="rows"), wanted)
    assert rows.columns["a"].tolist() == P[0, :3].tolist()
    with pytest.raises(InputError, match="one, other could each"):
        read_rows(DataSpec(path=save(one=P, other=PT[:, :5])), wanted)


def test_a_cell_array_of_words_and_numbers():
    rows = [[x, "ab"[k % 2], y] for k, (x, y) in enumerate(zip(P[0], T[0], strict=True))]
    found = values(load(save(raw=cell(rows))))
    assert found == {"raw1": P[0].tolist(), "raw2": ["a", "b"] * 12, "raw3": T[0].tolist()}


@pytest.mark.parametrize("version", ["v7", "v7.3"])
def test_strings_and_tables(version):
    def saved(**variables):
        matio.save_to_mat("w.mat", variables, version=version)
        return "w.mat"

    dataset = load(saved(P=P, title=np.array([["Trial 4"]], dtype=WORDS), T=T))
    assert matrices(dataset) == [P.tolist(), T.tolist()]
    assert "Left out the variables title" in notes(dataset)
    kinds = ["ash", "红"] * 12
    assert values(load(saved(X=P.T, Y=np.array([kinds], dtype=WORDS).T)))["Y"] == kinds

    frame = pd.DataFrame({"speed": P[0], "wood": pd.Categorical(kinds), "force": T[0]})
    assert values(load(saved(runs=frame, rate=np.ones((1, 1))))) == frame.to_dict("list")
    with pytest.raises(InputError, match=r"tables more, runs.*data\.sheet=more"):
        load(saved(more=frame[:9], runs=frame))
    assert len(load("w.mat", sheet="more").table) == 9
    days = pd.date_range("1970-01-02", periods=24, name="Time")
    assert values(load(saved(log=frame.set_index(days))))["Time"] == list(range(1, 25))


def test_without_the_library_matrices_are_still_read(monkeypatch):
    variables = {"P": P, "T": T, "title": np.array([["Trial 4"]], dtype=WORDS)}
    for version in "v7", "v7.3":
        matio.save_to_mat(f"{version}.mat", variables, version=version)
    monkeypatch.setitem(sys.modules, "matio", None)
    dataset = load("v7.mat")
    assert matrices(dataset) == [P.tolist(), T.tolist()]
    assert "pip install mat-io" in notes(dataset)
    with pytest.raises(InputError, match=r"v7\.3 file.*pip install mat-io"):
        load("v7.3.mat")
