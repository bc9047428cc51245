import io
import json
from pathlib import Path

import matio
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import workbench as library
from tests.matlab.toolbox import (
    EMPTY,
    TRANSFER,
    Network,
    cell,
    fixunknowns,
    mapminmax,
    mapstd,
    processpca,
    removeconstantrows,
    samples,
    save,
)
from workbench.errors import InputError

pytestmark = pytest.mark.usefixtures("folder")
X, T = samples()
NEW = samples(7, seed=1)[0]
CLASSES = np.eye(3)[:, np.arange(24) % 3]
CLASSIC = {"before": (), "after": (), "release": 2006}


def outputs(file, x=NEW):
    model = library.load(file, quiet=True)
    return model.values(dict(zip(model.input_names, x, strict=True))).T


def check(file, expected, x=NEW):
    assert_allclose(outputs(file, x), expected, rtol=1e-11, atol=1e-11)


def with_constant(matrix, value=7.0):
    return np.insert(matrix, 1, value, axis=0)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"hidden": (5, 3), "transfer": ("tansig", "logsig", "logsig")},
        {"hidden": (), "transfer": ("purelin",)},
        {"before": (fixunknowns, removeconstantrows, mapminmax), "release": 2008},
        {"before": (mapstd,), "after": (mapstd,), "release": 2011},
        {"before": (mapstd, processpca, mapminmax), "after": (mapstd, mapminmax)},
        *({"transfer": (name, "purelin")} for name in TRANSFER if name != "softmax"),
    ],
)
def test_it_predicts_as_matlab_does(options):
    net = Network(X, T, **options)
    check(save(net=net), net(NEW))


@pytest.mark.parametrize("release", [2008, 2011, 2016])
@pytest.mark.parametrize("steps", [(removeconstantrows, mapminmax), (mapminmax,), (mapstd,)])
@pytest.mark.parametrize("output", ["purelin", "logsig"])
def test_constant_variables_go_as_each_release_had_them(release, steps, output):
    x, t = with_constant(X), with_constant(T)
    net = Network(x, t, transfer=("tansig", output), before=steps, after=steps, release=release)
    new = with_constant(NEW, 8.0)
    check(save(net=net), net(new), new)


def test_a_layer_may_lack_biases():
    net = Network(X, T)
    net.fields["b"][1, 0][:] = 0
    net.fields["b"][1, 0] = EMPTY
    check(save(net=net), net(NEW))


def test_patternnet_gives_classes():
    net = Network(X, CLASSES, transfer=("tansig", "softmax"), after=())
    found = library.load(save(net=net)).predict(NEW.T)
    assert_allclose(found.filter(like="probability").T, net(NEW))
    assert found["predicted_y"].tolist() == [str(k + 1) for k in net(NEW).argmax(axis=0)]


@pytest.mark.parametrize("options", [CLASSIC, {}], ids=["bare", "scales again"])
@pytest.mark.parametrize("scaling", [mapminmax, lambda x: mapminmax(x, ymin=0.0), mapstd])
def test_settings_saved_beside_it_are_applied(options, scaling, capsys):
    ps, ts = scaling(X), scaling(T)
    net = Network(ps.apply(X)[:, :18], ts.apply(T)[:, :18], **options)
    check(save(net=net, first=ps, second=ts, again=ps), ts.reverse(net(ps.apply(NEW))))
    assert not library.load("net.mat").predict(X.T[:18])["warning"].any()
    assert "inputs are scaled by first, saved beside it" in capsys.readouterr().err


def test_settings_that_it_was_not_trained_with_are_not_applied(capsys):
    net = Network(X, T)
    check(save(net=net, ps=mapminmax(X), ts=mapminmax(T)), net(NEW))
    library.load("net.mat")
    assert "Not used: the settings ps, ts." in capsys.readouterr().err


def test_the_vectors_of_premnmx_are_applied_unless_the_inputs_ran_from_0():
    ps, ts = mapminmax(X), mapminmax(T)
    vectors = {
        f"{end}{side}": one.settings[f"x{end}"]
        for side, one in (("p", ps), ("t", ts))
        for end in ("min", "max")
    }
    net = Network(ps.apply(X), ts.apply(T), **CLASSIC)
    check(save(net=net, **vectors), ts.reverse(net(ps.apply(NEW))))
    net = Network(ps.apply(X) / 2 + 0.5, T, **CLASSIC)
    check(save(net=net, **vectors), net(NEW))


def test_settings_that_could_be_of_either_side_need_telling_names():
    ps, ts = mapminmax(X[:2]), mapminmax(T)
    net = Network(ps.apply(X[:2]), ts.apply(T), **CLASSIC)
    expected = ts.reverse(net(ps.apply(NEW[:2])))
    check(save(net=net, ps_output=ts, ps_input=ps), expected, NEW[:2])
    check(save(net=net, ts=ts, ps=ps), expected, NEW[:2])
    for beside, names in ({"ps1": ps, "ps2": ts}, "ps1, ps2"), ({"ps": ps}, "ps"):
        with pytest.raises(InputError, match=f"settings {names} could belong"):
            library.load(save(net=net, **beside))


def test_two_settings_for_the_inputs_are_refused():
    net = Network(mapminmax(X).apply(X), T, **CLASSIC)
    with pytest.raises(InputError, match="ps, ps_test could belong to its inputs"):
        library.load(save(net=net, ps=mapminmax(X), ps_test=mapminmax(NEW)))


@pytest.mark.parametrize(
    ("field", "place", "value", "feature"),
    [
        ("inputConnect", (1, 0), True, "cascade"),
        ("layerConnect", (0, 1), True, "feedback"),
        ("layerConnect", (1, 0), False, "not connected"),
        ("outputConnect", (0, 0), True, "outputConnect"),
        ("inputWeights", (0, 0), {"delays": [1.0, 2.0]}, "delays"),
        ("layerWeights", (1, 0), {"weightFcn": "normprod"}, "weight function normprod"),
        ("layers", (0, 0), {"transferFcn": "hardlim"}, "transfer function hardlim"),
        ("layers", (0, 0), {"transferFcn": "softmax"}, "softmax in a hidden layer"),
        ("layers", (0, 0), {"transferFcn": "radbas", "netInputFcn": "netprod"}, "netprod"),
        ("IW", (0, 0), np.zeros((4, 0)), "no weights"),
        ("IW", (0, 0), np.full((4, 3), np.nan), "not finite"),
        ("IW", (0, 0), np.ones((4, 5)), "do not fit together"),
        ("LW", (1, 0), np.ones((2, 5)), "do not fit together"),
    ],
)
def test_what_cannot_be_reproduced_is_refused_by_name(field, place, value, feature):
    net = Network(X, T)
    net.fields[field][place] = value
    with pytest.raises(InputError, match=f"net.mat, network net: .*{feature}"):
        library.load(save(net=net))


def test_processing_that_cannot_be_reproduced_is_refused_by_name():
    gaps = np.where(X > 600, np.nan, X)
    with pytest.raises(InputError, match="fixunknowns on its inputs"):
        library.load(save(net=Network(gaps, T, before=(fixunknowns,))))
    with pytest.raises(InputError, match="processpca on its outputs"):
        library.load(save(net=Network(X, T, after=(processpca,))))
    with pytest.raises(InputError, match="pca holds settings of processpca"):
        library.load(save(net=Network(X[:2], T[:1], **CLASSIC), pca=processpca(X)))


def test_one_of_several_networks_is_named_after_a_colon():
    one, other = Network(X, T), Network(X, T, hidden=(2,))
    check(save(results={"net": one.saved(), "mse": 0.1}), one(NEW))
    save(best=one, nets=cell([[one.saved(), other.saved()]]))
    with pytest.raises(InputError, match=r"networks best, nets\{1\}, nets\{2\}.*net.mat:best"):
        library.load("net.mat")
    check("net.mat:nets{2}", other(NEW))
    with pytest.raises(InputError, match="holds no network"):
        library.load(save(P=X))


def test_a_network_in_a_v73_file():
    net = Network(X, T)
    matio.save_to_mat("new.mat", matio.load_from_mat(save(net=net)), version="v7.3")
    check("new.mat", net(NEW))


def test_the_commands_take_it_as_their_model(workbench):
    net = Network(X, T)
    save(net=net, P=X, T=T, Y=net(X))

    def predicted(*arguments):
        done = workbench("predict", *arguments)
        return pd.read_csv(io.StringIO(done.stdout)).filter(like="predicted").T

    assert_allclose(predicted("net.mat", "net.mat"), net(X))
    assert_allclose(predicted("net.mat", save("new.mat", fresh=NEW, rate=0.1)), net(NEW))
    frame = pd.DataFrame(NEW.T, columns=["speed", "feed", "depth"])
    frame.to_csv("new.csv", index=False)
    workbench("export", "net.mat", "-o", "model.json")
    assert json.loads(Path("model.json").read_text())["targets"] == ["T1", "T2"]
    assert_allclose(predicted("model.json", "new.csv"), net(NEW))

    over = workbench("export", "net.mat:net", "-o", "net.mat", "--force", status=2)
    assert "would overwrite an input" in over.stderr

    frame.assign(run=range(7)).iloc[:, ::-1].to_csv("wide.csv", index=False)
    assert "data.inputs" in workbench("predict", "net.mat", "wide.csv", status=2).stderr
    assert_allclose(predicted("net.mat", "wide.csv", "data.inputs=[speed,feed,depth]"), net(NEW))

    done = workbench("optimize", "net.mat", "--maximize", "T1")
    best = pd.read_csv(io.StringIO(done.stdout)).iloc[0]
    at = best[["P1", "P2", "P3"]].to_numpy(float)[:, None]
    assert net(at)[0, 0] >= net(X)[0].max()
    assert ((X.min(axis=1) - 1e-3 <= at.T) & (X.max(axis=1) + 1e-3 >= at.T)).all()
