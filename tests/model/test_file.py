import json

import pytest
from numpy.testing import assert_allclose

from tests.model.examples import MODELS, VERSION_1, column, new_columns, version_1_value
from workbench.errors import InputError
from workbench.model.ensemble import model_to_json
from workbench.model.file import layers_from_json, load_model, model_from_json
from workbench.model.model import Model


def test_version_1_always_loads():
    model = load_model(VERSION_1)
    cells = {"dose": [4, float("nan")], "age": [9, -2], "water": ["river", "well"]}
    values = model.values({name: column(each) for name, each in cells.items()})
    assert_allclose(values[:, 0], [version_1_value(4, 9, 1), version_1_value(2, -2, 0.25)])
    assert (model.n_weights, model.interval) == (13, (0.9, (3.0,), ()))


def test_one_network_has_layers_and_an_ensemble_members():
    single, ensemble = (json.loads(model_to_json(MODELS[k]())) for k in ("plain", "ensemble"))
    assert [len(layer["weights"]) for layer in single["layers"]] == [4, 1]
    assert len(ensemble["members"]) == 100
    assert "layers" not in ensemble


def test_a_file_cut_anywhere_gets_a_message():
    content = VERSION_1.read_bytes().strip()
    for length in range(len(content)):
        with pytest.raises(InputError, match="cut short"):
            model_from_json(content[:length])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 3', "version 3, newer.*upgrade"),
        ('"version": 1', '"version": "one"', "wrong type"),
        ('"bp-workbench model"', '"other"', "does not say"),
        ('"pca": null,', "", "the key 'pca' is missing"),
        ("[0.1]", "[NaN]", "layer 2 needs"),
        ("[[1.0, 0.25]]", "[[1.0]]", "the layer before"),
        ('"scale": [20.0]', '"scale": [1e999]', "not finite"),
        ('"tansig"', '"swish"', "unknown activation"),
        ('["removal"]', '["a", "a"]', "twice"),
    ],
)
def test_messages(old, new, message):
    with pytest.raises(InputError, match=message):
        model_from_json(VERSION_1.read_text().replace(old, new).encode())


def places(value):
    """Every container in a document, with each of its keys."""
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(min(len(value), 4)):
            yield value, key
            yield from places(value[key])


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", ["auto", "pca", "scores", "cycles"])
def test_a_damaged_file_is_refused_or_predicts(name):
    document = json.loads(model_to_json(MODELS[name]()))
    refused = 0
    for container, key in places(document):
        kept = container[key]
        for wrong in (None, "dose", -1, True, [], [[1]], {}):
            container[key] = wrong
            try:
                model = model_from_json(json.dumps(document).encode())
                assert len(model.values(new_columns())) == 25
            except InputError:
                refused += 1
        container[key] = kept
    assert refused > 300


def test_members_must_agree():
    mixed = Model(MODELS["plain"]().members + MODELS["softmax"]().members)
    with pytest.raises(InputError, match="same targets"):
        model_from_json(model_to_json(mixed))


def test_an_absent_file(tmp_path):
    with pytest.raises(InputError, match="no model file"):
        load_model(tmp_path / "model.json")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_layers_need_no_other_key(encoding):
    text = '{"layers": [{"weights": [[1], [2]], "biases": [3, 4]}]}'
    [(weights, biases)] = layers_from_json(text.encode(encoding))
    assert (weights.tolist(), biases.tolist(), weights.dtype) == ([[1], [2]], [3, 4], float)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"[1]", "not a JSON object"),
        (b'{"layers": []}', "no layers"),
        (b'{"members": []}', "ensemble"),
        (b'{"layers": [{"weights": [[1], [2, 3]], "biases": [0, 0]}]}', "layer 1 needs"),
        (b'{"layers": [{"weights": [[1, 2]], "biases": [0, 0]}]}', "one bias for each"),
    ],
)
def test_bad_layers(content, message):
    with pytest.raises(InputError, match=message):
        layers_from_json(content)
