import numpy as np
import pandas as pd
import pytest

from tests.data.reading.samples import notes
from workbench.data.load import dataset_from_frame
from workbench.data.spec import DataSpec
from workbench.errors import InputError

ROWS = 24
A, B, Y = np.random.default_rng(0).normal(size=(3, ROWS))
COUNT = np.arange(1, ROWS + 1)


def settle(columns, reserved=None, **settings):
    return dataset_from_frame(pd.DataFrame(columns), DataSpec(**settings), reserved=reserved or {})


@pytest.mark.parametrize(
    ("name", "column", "reason"),
    [
        ("Probe", COUNT, "row numbers"),
        ("No.", COUNT + 100, "row numbers"),
        ("run", np.random.default_rng(0).permutation(COUNT), "row numbers"),
        ("组号", COUNT, "row numbers"),
        ("样本ID", COUNT * 7, "identifiers"),
        ("patient_id", COUNT // 2, "identifiers"),
        ("car", [f"model {k}" for k in COUNT], "names"),
        ("c", np.full(ROWS, 3.0), "constant"),
        ("c", [0.1 + 0.2, 0.3] * 12, "constant"),
        ("c", ["x", None] * 12, "constant"),
        ("c", [np.nan] * ROWS, "empty"),
        ("Notes", ["redo", "fine"] * 12, "remarks"),
        ("seen", [None] * 22 + ["a leak", "late"], "remarks"),
        ("predicted_y", B, "an earlier prediction"),
        ("set", ["train", "Test"] * 12, "a split"),
    ],
)
def test_columns_that_are_not_inputs(name, column, reason):
    dataset = settle({name: column, "a": A, "y": Y})
    assert dataset.inputs == ("a",)
    assert f"{name} ({reason}" in notes(dataset)
    if reason != "empty":
        assert settle({name: column, "a": A, "y": Y}, inputs=(name,)).inputs == (name,)


@pytest.mark.parametrize(
    ("name", "column"),
    [
        ("x", COUNT),
        ("Time (s)", COUNT - 1),
        ("年份", COUNT + 1989),
        ("load", COUNT * 5),
        ("load", COUNT / 2),
        ("tiny", B * 1e-15),
        ("offset", 1e9 + B * 1e-3),
        ("NO", B**2),
        ("Id", B),
        ("acid", COUNT % 5),
        ("colour", ["red", "blue", "green"] * 8),
    ],
)
def test_columns_that_are_inputs(name, column):
    assert settle({name: column, "a": A, "y": Y}).inputs == (name, "a")


SUBJECTS = 100 + 7 * (COUNT % 6)


@pytest.mark.parametrize(
    "name",
    ["patient", "subject#", "Participant No.", "PATIENTID", "lot_code", "UserName", "患者", "批号"],
)
@pytest.mark.parametrize("column", [SUBJECTS, pd.Categorical([f"P{k}" for k in SUBJECTS])])
def test_a_repeating_subject_is_an_identifier_unless_it_is_asked_for(name, column):
    columns = {"a": A, "y": Y, name: column}
    for settings in (
        {},
        {"ignore": (name,)},
        {"inputs": ("a",)},
        {"reserved": {name: "split.group"}},
    ):
        dataset = settle(columns, **settings)
        assert (dataset.inputs, dataset.targets, dataset.identifiers) == (("a",), ("y",), (name,))
    for settings in {"inputs": ("a", name)}, {"categorical": (name,)}:
        dataset = settle(columns, **settings)
        assert (dataset.inputs, dataset.targets, dataset.identifiers) == (("a", name), ("y",), ())
    assert settle(columns, target=(name,)).identifiers == ()


@pytest.mark.parametrize(
    ("name", "column"),
    [
        *(
            (name, SUBJECTS)
            for name in ("batch size", "lot area", "patient age", "users", "患者年龄")
        ),
        ("car name", [f"model {k}" for k in SUBJECTS]),
        ("student", ["yes", "no"] * 12),
        ("lot", SUBJECTS / 10),
        ("batch", 2 ** (4 + COUNT % 6)),
    ],
)
def test_quantities_and_categories_are_not_identifiers(name, column):
    dataset = settle({name: column, "a": A, "y": Y})
    assert (dataset.inputs, dataset.identifiers) == ((name, "a"), ())


def test_messages_name_the_key_that_reserved_a_column():
    columns = {"site": SUBJECTS, "a": A, "y": Y}
    assert "site (split.group)" in notes(settle(columns, {"Site": "split.group"}))
    with pytest.raises(InputError, match=r"split\.group: there is no column named sight"):
        settle(columns, {"sight": "split.group"})
    with pytest.raises(InputError, match=r"data\.inputs and split\.group both name site"):
        settle(columns, {"site": "split.group"}, inputs=("site", "a"))


def test_notes_carry_their_columns_and_rows():
    dataset = settle({"id": COUNT, "a": [A[0], None, *A[2:]], "y": [*Y[:22], None, None]})
    found = {note.kind: (note.columns, note.rows) for note in dataset.notes}
    assert found["rows_left_out"] == ((), (23, 24))
    assert found["columns_left_out"] == (("id",), ())
    assert found["missing_inputs"] == (("a",), (2,))


def test_a_shuffled_index_is_not_an_input_but_a_nameless_even_x_is():
    index = np.random.default_rng(0).permutation(3 * ROWS)[:ROWS]
    assert settle({"": index, "a": A, "y": Y}).inputs == ("a",)
    assert settle({"": COUNT + 1989, "a": A, "y": Y}).inputs == ("column1", "a")


def test_a_lone_counting_column_is_the_input():
    assert settle({"week no": COUNT, "y": Y}).inputs == ("week no",)


def test_the_default_target_is_the_last_column_of_data():
    after = {"predicted_y": B, "lower_y": B - 1, "warning": ["far", None] * 12, "blank": np.nan}
    dataset = settle(
        {"a": A, "y": Y, **after, "part": COUNT % 2}, reserved={"part": "split.column"}
    )
    assert (dataset.inputs, dataset.targets) == (("a",), ("y",))
    assert settle({"a": A, "y": Y, "b": B}, ignore=("b",)).targets == ("y",)
    assert settle({"y": Y, "a": A}, inputs=("a",)).targets == ("y",)


def test_columns_go_by_name_or_number():
    dataset = settle(
        {"UV254去除率(%)": Y, "T": A, "t": B}, target=("uv254去除率（%）",), inputs=("t", "2")
    )
    assert (dataset.inputs, dataset.targets) == (("t", "T"), ("UV254去除率(%)",))


@pytest.mark.parametrize(
    ("target", "task"),
    [
        ([0, 1] * 12, "classification"),
        ([1.0, 2.0, 3.0] * 8, "classification"),
        (["是", "否"] * 12, "classification"),
        ([True, False] * 12, "classification"),
        (COUNT * 3, "regression"),
        (COUNT // 2, "regression"),
        ([100, 200, 400] * 8, "regression"),
        ([0.5, 1.5] * 12, "regression"),
    ],
)
def test_task(target, task):
    assert settle({"a": A, "y": target}).task == task


def test_numbered_classes_become_words_and_can_be_overruled():
    columns = {"a": A, "y": [1.0, 2.0, None] * 8}
    dataset = settle(columns)
    assert dataset.table.columns["y"][:3].tolist() == ["1", "2", None]
    assert "data.task=regression" in dataset.notes[1].text
    assert settle(columns, task="regression").table.columns["y"].dtype == float
    assert (
        settle({"a": A, "y": [0.5, 1.5] * 12}, task="classification").table.columns["y"][0] == "0.5"
    )


def test_rows_without_a_target_stay_in_the_table():
    dataset = settle({"a": A, "b": [1.0] * 20 + [2.0] * 4, "y": [*Y[:20], *[np.nan] * 4]})
    assert len(dataset.table) == ROWS
    assert dataset.inputs == ("a",)
    assert "20 rows" in dataset.notes[0].text
    assert "4 rows (21–24): no target" in notes(dataset)


@pytest.mark.parametrize(
    ("columns", "settings", "message"),
    [
        ({"y": 2.5}, {}, "target y is constant"),
        ({"y": [1.5] + [None] * 23}, {}, "a value in 1 row"),
        ({"y": [f"n{k}" for k in COUNT]}, {}, "24 different values.*data.target"),
        ({"y": pd.date_range("2024-01-01", periods=ROWS)}, {}, "dates.*data.target"),
        ({"y": Y}, {"task": "classification"}, "too many for classes"),
        ({"y": ["p", "q"] * 12}, {"task": "regression"}, 'categories, such as "p"'),
        ({"b": B, "y": ["p", "q"] * 12}, {"target": ("b", "y")}, "one target"),
        ({"yield": Y}, {"target": ("yeild",)}, "Did you mean yield"),
        ({"y": Y}, {"target": ("7",)}, "they are 1 to 2"),
        ({"y": np.nan}, {"target": ("y",)}, "y, which is empty"),
        ({"y": Y}, {"target": ("y",), "inputs": ("a", "y")}, "both name y"),
        ({"y": Y}, {"ignore": ("a",)}, "no column is left as an input"),
    ],
)
def test_messages(columns, settings, message):
    with pytest.raises(InputError, match=message):
        settle({"a": A, **columns}, **settings)
