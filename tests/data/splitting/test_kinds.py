from collections import Counter
from dataclasses import fields, replace
from pathlib import Path

import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from tests.model.examples import dataset, make_split
from workbench.data.spec import SplitSpec
from workbench.data.splitting.split import Split
from workbench.errors import InputError

RANDOM = SplitSpec("random", val=0.15, test=0.15, seed=0)
BLOCK = SplitSpec("block", val=0.15, test=0.15)
KFOLD = SplitSpec("kfold", test=0.15, seed=0, folds=5, fold=0)
GIVEN = SplitSpec("given", column="Part")


def numbers(rows):
    return dataset({"x": range(rows), "y": range(rows)})


def classes(sizes):
    labels = [f"class {k}" for k, size in enumerate(sizes) for _ in range(size)]
    return dataset({"x": range(len(labels)), "y": labels})


def parts(split):
    return [rows.tolist() for rows in (split.train, split.val, split.test)]


def counts(data, rows):
    return Counter(data.table.columns["y"][rows])


@pytest.mark.parametrize(
    "spec",
    [
        RANDOM,
        BLOCK,
        KFOLD,
        SplitSpec("none"),
        SplitSpec("given"),
        SplitSpec("rolling", test=0.15, folds=5, fold=0),
        replace(RANDOM, name="auto"),
    ],
)
def test_the_yaml_holds_the_keys_of_its_kind(spec):
    config = yaml.safe_load(
        (Path(__file__).parents[3] / f"conf/split/{spec.name}.yaml").read_text()
    )
    spec = replace(spec, group="auto", time="auto")
    assert SplitSpec(**config) == spec
    assert set(config) - {"column"} == {
        field.name for field in fields(spec) if getattr(spec, field.name) is not None
    }


def test_random_shares_and_seed():
    split = make_split(numbers(200), RANDOM)
    assert list(map(len, parts(split))) == [140, 30, 30]
    assert split.digest == make_split(numbers(200), RANDOM).digest
    assert split.digest != make_split(numbers(200), replace(RANDOM, seed=1)).digest


def test_block_keeps_the_order():
    assert parts(make_split(numbers(20), BLOCK)) == [[*range(14)], [14, 15, 16], [17, 18, 19]]


def test_a_share_of_zero_gives_no_rows_and_a_tiny_share_one():
    split = make_split(numbers(20), replace(RANDOM, val=0.0, test=0.001))
    assert list(map(len, parts(split))) == [19, 0, 1]


@pytest.mark.parametrize("spec", [RANDOM, BLOCK, KFOLD, SplitSpec("none")])
@pytest.mark.parametrize("target", [[1.0, np.nan, 2.0] * 10, ["a", None, "b"] * 10])
def test_every_row_with_a_target_is_in_one_part(spec, target):
    split = make_split(dataset({"x": range(30), "y": target}), spec)
    assert sorted(np.concatenate(parts(split))) == [row for row in range(30) if row % 3 != 1]


def test_a_row_needs_every_target():
    data = dataset({"x": [1, 2, 3], "y": [1, np.nan, 3], "z": [np.nan, 2, 3]}, ("y", "z"))
    assert parts(make_split(data, SplitSpec("none"))) == [[2], [], []]


def test_classes_keep_their_shares():
    data = classes([100, 60, 40])
    split = make_split(data, RANDOM)
    for rows in (split.val, split.test):
        assert counts(data, rows) == {"class 0": 15, "class 1": 9, "class 2": 6}


@given(st.lists(st.integers(1, 12), min_size=1, max_size=6), st.integers(0, 99), st.integers(2, 6))
def test_stratified_splits(sizes, seed, folds):
    data = classes([20, *sizes])
    random = make_split(data, replace(RANDOM, seed=seed, val=0.4))
    rotation = [
        make_split(data, replace(KFOLD, seed=seed, folds=folds, fold=k)) for k in range(folds)
    ]
    for split in (random, *rotation):
        assert len(counts(data, split.train)) == len(sizes) + 1
        assert np.array_equal(split.test, random.test)
    rest = counts(data, np.concatenate([random.train, random.val]))
    validated = np.concatenate([split.val for split in rotation])
    assert len(set(validated)) == len(validated)
    assert counts(data, validated) == {label: n for label, n in rest.items() if n > 1}
    assert np.ptp([len(split.val) for split in rotation]) <= 1


def test_kfold_validates_each_row_once_and_shares_test_rows_with_random():
    rotation = [make_split(numbers(53), replace(KFOLD, fold=k)) for k in range(5)]
    test = make_split(numbers(53), RANDOM).test
    assert all(np.array_equal(split.test, test) for split in rotation)
    assert sorted(np.concatenate([test, *(split.val for split in rotation)])) == [*range(53)]


def test_given_takes_ordinary_spellings():
    part = ["Train", " training set", "训练集", "VAL", "validation", "Test_Set", "测试", None]
    data = dataset({"x": range(8), "part": part, "y": [*range(7), np.nan]})
    assert parts(make_split(data, GIVEN)) == [[0, 1, 2], [3, 4], [5, 6]]


def marked(*part):
    return dataset({"part": part, "y": range(len(part))})


@pytest.mark.parametrize(
    ("data", "spec", "message"),
    [
        (numbers(3), RANDOM, r"too few rows \(3\).*split=none"),
        (numbers(3), BLOCK, "too few rows"),
        (classes([1, 1, 1, 2]), RANDOM, "on every class"),
        (numbers(3), KFOLD, "split.folds is 5, but only 2 rows"),
        (numbers(30), replace(KFOLD, fold=5), "at most 4; found 5"),
        (numbers(30), replace(RANDOM, val=0.5, test=0.5), "sum below 1"),
        (dataset({"x": [1], "y": [np.nan]}), RANDOM, "No row"),
        (numbers(5), SplitSpec("given"), "needs split.column"),
        (numbers(5), GIVEN, "no column named Part"),
        (marked("train", "tarin"), GIVEN, "Row 3, column 'part'.*found 'tarin'"),
        (marked("train", None), GIVEN, "Row 3.*an empty cell"),
        (marked(0, 1), GIVEN, "Row 2.*train, val or test"),
        (marked("test", "val"), GIVEN, "No row with a target says train"),
    ],
)
def test_messages(data, spec, message):
    with pytest.raises(InputError, match=message):
        make_split(data, spec)


def test_json():
    split = make_split(numbers(40), replace(RANDOM, val=0.0))
    stored = Split.from_json(split.to_json())
    assert (parts(stored), stored.digest) == (parts(split), split.digest)
    with pytest.raises(InputError, match="newer"):
        Split.from_json(b'{"version": 2}')


def test_the_digest_tells_where_a_part_ends():
    digests = {Split(*np.split(np.arange(6), [3, end])).digest for end in (3, 4, 6)}
    assert len(digests) == 3


def test_digests_stay_the_same_so_that_stored_studies_resume():
    data = dataset({"x": range(40), "y": ["é", "b", "b", None] * 10})
    assert data.table.digest == "435305df7052dcf99bcc7e438455566e"
    assert make_split(data, RANDOM).digest == "7cad6d099a141707"


@pytest.mark.parametrize("count", [255, 256, 257])
def test_hundreds_of_classes_each_keep_their_share(count):
    data = classes([10] * count)
    split = make_split(data, replace(RANDOM, val=0.2, test=0.1))
    assert set(Counter(data.table.columns["y"][split.train]).values()) == {7}
