"""Models that see a date as cycles: their file and their flags."""

import json

import numpy as np
import pytest

from tests.model.examples import MODELS, network
from workbench.errors import InputError
from workbench.model.ensemble import model_to_json
from workbench.model.file import model_from_json
from workbench.model.flags import IMPUTED, OUTSIDE, find_flags
from workbench.model.model import Model


def model_of(*calendars):
    members = (network(("y",), ("purelin",), names=("day",), calendar=each) for each in calendars)
    return Model(tuple(members))


def test_only_a_model_with_a_calendar_is_version_2():
    models = model_of(()), model_of(("weekday",)), model_of((), ("trend",))
    assert [json.loads(model_to_json(model))["version"] for model in models] == [1, 2, 2]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"periods": [1, 0.5, 0]}, "period of 0"),
        ({"periods": [1, 0.5, float("inf")]}, "not finite"),
        ({"periods": [1]}, "do not fit"),
        ({"trend": True}, "do not fit"),
        ({"trend": "no"}, "not true or false"),
        ({"kind": "number"}, "not a date"),
    ],
)
def test_a_damaged_entry_is_refused(change, message):
    document = json.loads(model_to_json(MODELS["cycles"]()))
    document["inputs"][0] |= change
    with pytest.raises(InputError, match=message):
        model_from_json(json.dumps(document).encode())


@pytest.mark.parametrize(
    ("calendars", "outside"),
    [
        ([()], [0, 1, 3, 4]),
        ([("weekday",)], []),
        ([("trend", "weekday")], [0, 4]),
        ([("weekday",), ("trend",)], [0, 4]),
        ([("weekday",), ()], [0, 1, 3, 4]),
    ],
)
def test_how_far_a_date_may_lie_from_the_training_range(calendars, outside):
    model = model_of(*calendars)
    low, high = model.members[0].encoder.document["inputs"][0]["range"]
    days = low + (high - low) * np.array([-1.01, -0.99, 0.5, 1.99, 2.01, np.nan])
    flags = find_flags(model.document, {"day": days})
    assert np.flatnonzero(flags.get(OUTSIDE, {"day": []})["day"]).tolist() == outside
    assert np.flatnonzero(flags[IMPUTED]["day"]).tolist() == [5]
