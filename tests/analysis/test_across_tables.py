import numpy as np
import pytest
from scipy import stats

from tests.analysis.tables import contests, runs_of, study_of
from workbench.analysis.across_tables import across_tables, judged, record_against, unseparated
from workbench.analysis.rank_tests import critical_difference, signed_rank

# A row for each table. The third and the last have ties.
ERRORS = np.array(
    [
        [0.21, 0.30, 0.52, 0.28],
        [11.0, 14.5, 19.0, 10.1],
        [3.00, 3.00, 4.40, 3.90],
        [0.07, 0.12, 0.11, 0.19],
        [250.0, 233.0, 410.0, 301.0],
        [1.10, 1.75, 2.60, 1.31],
        [0.90, 1.41, 1.90, 2.30],
        [5.00, 7.70, 7.70, 7.70],
    ]
)


def verdict_on(log_errors):
    tables, methods = np.shape(log_errors)
    return judged(np.array(log_errors), list(map(str, range(tables))), "abcdefghij"[:methods])


def test_a_worked_example_agrees_with_scipy():
    logs = np.log(ERRORS)
    found, expected = verdict_on(logs), stats.friedmanchisquare(*ERRORS.T)
    assert found.friedman_statistic == pytest.approx(expected.statistic, rel=1e-12)
    assert found.friedman_p_value == pytest.approx(expected.pvalue, rel=1e-12)
    leader, *rivals = found.methods
    assert leader.label == "a"
    for method in rivals:
        column = "abcd".index(method.label)
        assert method.mean_rank == stats.rankdata(ERRORS, axis=1)[:, column].mean()
        assert method.ratios == pytest.approx(ERRORS[:, column] / ERRORS.min(axis=1))
        wilcoxon = stats.wilcoxon(logs[:, column] - logs[:, 0])
        assert method.p_value == pytest.approx(wilcoxon.pvalue, rel=1e-12)
    second = rivals[0]
    assert (second.label, second.wins, second.ties, second.losses) == ("b", 1, 1, 6)
    assert record_against(leader, second) == (6, 1, 1)


def test_wilcoxons_test_agrees_with_scipy_on_tied_and_on_many_gains():
    rng = np.random.default_rng(0)
    for gains in (rng.integers(-2, 4, 9).astype(float), rng.normal(0.1, 1, 400)):
        expected = stats.wilcoxon(gains, alternative="greater").pvalue
        assert signed_rank(gains) == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize(("methods", "q"), [(3, 2.343), (4, 2.569), (10, 3.164)])
def test_the_critical_difference_has_nemenyis_tabled_values(methods, q):
    expected = q * np.sqrt(methods * (methods + 1) / (6 * 14))
    assert critical_difference(14, methods) == pytest.approx(expected, rel=1e-3)


def simulated(studies, tables, offsets, diverging=0.0):
    """Tables differ in their level and in their spread. Gives each study's verdict."""
    rng = np.random.default_rng(tables)
    for _ in range(studies):
        noise = rng.normal(size=(tables, len(offsets))) * rng.lognormal(-1.2, 0.7, (tables, 1))
        logs = rng.normal(0, 3, (tables, 1)) + noise + offsets
        yield verdict_on(np.where(rng.random(logs.shape) < diverging, np.inf, logs))


@pytest.mark.parametrize(
    ("tables", "offsets", "diverging"),
    [(5, [0, 0], 0), (12, [0, 0], 0), (12, [0, 0], 0.2), (12, [0, 0, 9], 0), (8, [0] * 5, 0)],
)
def test_equal_methods_seldom_give_a_winner(tables, offsets, diverging):
    verdicts = list(simulated(600, tables, offsets, diverging))
    equal = "abcde"[: offsets.count(0)]
    wronged = [any(m.standing == "worse" and m.label in equal for m in v.methods) for v in verdicts]
    assert np.mean([v.winner is not None for v in verdicts]) <= np.mean(wronged) < 0.065


def test_a_better_method_is_found():
    assert np.mean([v.winner == "a" for v in simulated(100, 12, [-0.7, 0, 0])]) > 0.7


def test_it_takes_six_tables_and_more_than_a_trifle_to_win():
    assert verdict_on([[0, 1, 2]] * 5).winner is None
    assert unseparated(verdict_on([[0, 1, 2]] * 5)) == [(0, 1), (1, 2)]
    assert verdict_on([[0, 1, 2]] * 6).winner == "a"
    assert unseparated(verdict_on([[0, 1, 2]] * 6)) == [(1, 2)]
    trifle = verdict_on([[0, 0.001, 0.002]] * 30)
    assert (trifle.winner, trifle.methods[2].ties, trifle.friedman_p_value) == (None, 30, 1)


def test_a_method_with_no_result_comes_last_and_ties_with_another():
    found = verdict_on([[np.inf, 1, np.inf], [np.inf] * 3])
    assert [(m.label, m.ranks, m.ratios) for m in found.methods][:2] == [
        ("b", [1, 2], [1, 1]),
        ("a", [2.5, 2], [np.inf, 1]),
    ]


def on(table, errors, **columns):
    """Runs of each trainer on one table."""
    columns = {"hidden": "4", "digest": table, "data": table} | columns
    return [runs_of(errors=[e] * 3, trainer=name, **columns) for name, e in errors.items()]


def across(*tables):
    return across_tables(contests(study_of(*(runs for table in tables for runs in table))))


TWO = {"lm": 1.0, "gd": 2.0}


def test_settings_that_belong_to_a_table_do_not_split_a_method():
    found = across(
        on("a", TWO, network__output="purelin"),
        on("b", TWO, hidden="9", split="block", split__time="day", network__output="purelin"),
    )
    assert [(m.label, m.ranks) for m in found.methods] == [("lm", [1, 1]), ("gd", [2, 2])]


def test_the_usual_output_is_one_method_for_numbers_and_classes():
    found = across(
        *(on("a", {"lm": 1.0}, network__output=output) for output in ("purelin", "logsig")),
        *(
            on("b", {"lm": 1.0}, network__output=output, data__task="classification")
            for output in ("softmax", "logsig")
        ),
    )
    assert {m.label for m in found.methods} == {"auto output", "logsig output"}


def test_the_targets_and_versions_of_one_table_count_once():
    variants = [on("a", TWO, digest=str(version)) for version in range(6)]
    variants.append(on("a", TWO, digest="0", data__target='["z"]'))
    assert across(*variants) is None
    found = across(*variants, on("b", TWO))
    assert (found.tables, found.pooled, found.winner) == (["a", "b"], ["a"], None)


def test_namesakes_in_other_folders_and_sheets_are_other_tables():
    found = across(
        on("t", TWO, digest="1", data__path="C:\\lab\\a\\t.xlsx"),
        on("t", TWO, digest="2", data__path="lab/b/t.xlsx", data__sheet="May"),
        on("t", TWO, digest="3", data__path="lab/b/t.xlsx", data__sheet="June"),
    )
    assert found.tables == ["a/t.xlsx", "b/t.xlsx, sheet June", "b/t.xlsx, sheet May"]


def test_what_did_not_run_alike_everywhere_is_left_out():
    three = TWO | {"scg": 3.0}
    found = across(
        on("a", three | {"adam": 0.1}),
        on("b", three),
        on("c", three),
        on("d", {"lm": 1.0, "oss": 2.0}),
        on("e", three, split="none", val_rows=0.0),
    )
    assert [m.label for m in found.methods] == ["lm", "gd", "scg"]
    assert (found.tables_left_out, found.methods_left_out) == (["d", "e"], 1)


def test_test_errors_have_no_say():
    tables = [on(name, {"lm": 1.0}, test_mse=9.0) + on(name, {"gd": 2.0}) for name in "abcdef"]
    assert across(*tables).winner == "lm"
