"""The chosen model's sections, from real sweeps in a real store, looked at in a real browser."""

import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score

from tests.browser import chromium, visit
from tests.report.pages import figure_faults
from workbench.analysis.findings import ChosenModel, Findings, SearchResult
from workbench.analysis.study import Study
from workbench.cli import sweep
from workbench.errors import InputError
from workbench.model.ensemble import PredictionInterval, model_to_json
from workbench.model.model import Model
from workbench.report.blocks import Chart, Listing, Paragraph, Report
from workbench.report.model_sections import model_sections
from workbench.report.numbers import format_number
from workbench.report.verdict import Verdict
from workbench.report.write import write_files
from workbench.run import names
from workbench.run.record import RunRecord
from workbench.tracking.store import open_store

MARKUP = "<script>alert(1)</script>"
STUDIES = {
    "ozone": ["data=ozone", "network.hidden=3"],
    "curve": ["data=damped_sine", "split=none", "network.hidden=5"],
    "classes": ["data=iris", "network.hidden=4-3"],
    "linear": ["data=diabetes", "network.hidden=0"],
    "private": ["data=ozone", "tracking.store_data=false"],
    "awkward": ["data.path=awkward.csv", "data.target=去除率(%)", "data.ignore=second"],
    "targets": [
        "data.path=awkward.csv",
        "data.target=[second,去除率(%)]",
        "network.per_target=true",
    ],
    "wide": ["data.path=wide.csv", "network.hidden=3"],
    "long": ["data=surface", "data.rows=50000", "stop.epochs=2"],
    "untrained": ["data=parity", "split=none", "stop.epochs=0"],
    "logarithm": ["data.path=logarithm.csv", "transform.inputs=log"],
}


def write_tables():
    generator = np.random.default_rng(0)
    a, b = generator.uniform(1, 2, (2, 80))
    kind = generator.choice(["_low", "$high$ grade", "中等"], 80)
    days = pd.to_datetime("2024-01-01") + pd.to_timedelta(generator.integers(300, size=80), "D")
    removal = np.where(np.arange(80) < 77, 10 * a - b**2 + (kind == "中等"), np.nan)
    columns = {MARKUP: a, "$x^$ 温度": b, "kind": kind, "day": days, "second": a * b}
    pd.DataFrame(columns | {"去除率(%)": removal}).to_csv("awkward.csv", index=False)
    wide = pd.DataFrame(generator.normal(size=(50, 401))).add_prefix("nm")
    wide.assign(octane=wide["nm7"] + wide["nm300"]).to_csv("wide.csv", index=False)
    logarithm = pd.DataFrame({"a": [*a[:30], 1], "b": [*b[:30], -1], "y": [*(a * b)[:30], np.nan]})
    logarithm.to_csv("logarithm.csv", index=False)


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("studies"))
        write_tables()
        for name, settings in STUDIES.items():
            arguments = [f"study={name}", "seed=range(3)", "workers=1", "--no-report", *settings]
            assert sweep.main(arguments) == 0
        with open_store(None) as opened:
            yield opened


def sections_of(store, name, hold=(), run_id=None):
    study = Study(name, store)
    runs = study.runs["run_id"].tolist()
    with warnings.catch_warnings(action="error"):
        return model_sections(study, run_id or runs[0], hold)


def blocks(sections, kind):
    return [block for section in sections for block in section.blocks if isinstance(block, kind)]


def table(sections, name):
    return next(block.frame for block in blocks(sections, Listing) if block.name == f"model-{name}")


def prose(sections):
    return " ".join(block.text for block in blocks(sections, Paragraph))


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.mark.parametrize(
    ("name", "present", "absent"),
    [
        (
            "ozone",
            "fit output histogram importance response training state surface "
            "contour response-surface",
            "roc",
        ),
        ("curve", "fit output weights", "importance response"),
        ("classes", "confusion roc precision-recall importance response", "fit histogram"),
        ("linear", "weights surface importance", "confusion"),
        ("private", "training weights", "fit surface importance"),
        ("awkward", "fit importance response", "roc"),
        ("targets", "fit output response", "histogram"),
        ("wide", "importance response weights", "roc"),
        ("long", "output histogram", "roc"),
        ("untrained", "confusion weights", "training state"),
        ("logarithm", "fit response", "roc"),
    ],
)
def test_each_kind_of_model_gets_a_clean_page(store, browser, tmp_path, name, present, absent):
    sections = sections_of(store, name)
    drawn = {chart.name.removeprefix("model-") for chart in blocks(sections, Chart)}
    assert drawn >= set(present.split())
    assert drawn.isdisjoint(absent.split())
    with warnings.catch_warnings(action="error"):
        page = write_files(Report(name, "", Verdict(), sections), tmp_path)
    assert page.stat().st_size < 1_500_000
    with visit(browser, page.as_uri()) as seen:
        assert (seen.errors, seen.requests) == ([], [])
        assert figure_faults(seen.page) == []
        assert seen.page.locator("script").count() == 1
        if name == "awkward":
            assert MARKUP in seen.page.locator("#table-model-importance td").all_inner_texts()
            labels = seen.page.locator("#figure-model-response text").all_text_contents()
            assert {"$x^$ 温度", "中等", "去除率(%)"} <= set(labels)


def test_the_tables_agree_with_the_logged_results(store):
    run = Study("linear", store).runs.iloc[0]
    logged = [run[f"final/{part}_rmse"] for part in ("train", "val", "test")]
    sections = sections_of(store, "linear")
    errors, rows = table(sections, "errors").set_index("Part"), table(sections, "rows")
    assert errors["RMSE"].tolist()[:3] == pytest.approx(logged)
    assert errors.loc["all", ["Rows", "R", "MAE", "MAPE (%)"]].tolist() == pytest.approx(
        [
            442,
            rows["Target"].corr(rows["Output"]),
            rows["Error"].abs().mean(),
            100 * (rows["Error"] / rows["Target"]).abs().mean(),
        ]
    )
    sections = sections_of(store, "classes")
    classes, rows = table(sections, "classes"), table(sections, "rows")
    balanced = balanced_accuracy_score(rows["True class"], rows["Predicted class"])
    assert table(sections, "errors")["Balanced accuracy (%)"].iloc[-1] == pytest.approx(
        100 * balanced
    )
    assert rows["Right"].tolist() == (rows["True class"] == rows["Predicted class"]).tolist()
    accuracy = np.average(classes["Recall (%)"], weights=classes["Test rows"]) / 100
    assert accuracy == pytest.approx(Study("classes", store).runs.iloc[0]["final/test_accuracy"])


def test_the_weight_tables_give_the_networks_outputs(store):
    study = Study("ozone", store)
    chosen, single = study.runs["run_id"].iloc[:2]
    search = SearchResult(2, ChosenModel(single, "other"), [])
    *_, section, _ = model_sections(study, chosen, (), Findings(search=search))
    hidden, output = (listing.frame.set_index("From") for listing in blocks([section], Listing))
    assert f"single model (run {single})" in prose([section])
    signals = np.tanh(0.3 * hidden.loc["ozone"] - 0.5 * hidden.loc["uv254"] + hidden.loc["bias"])
    by_hand = signals @ output["removal"].drop("bias") + output.loc["bias", "removal"]
    (model,) = study.models([single])
    assert by_hand == pytest.approx(model.members[0].forward(np.array([[0.3, -0.5]]))[0, 0])


def test_the_slip_in_the_ozone_conditions_is_flagged(store):
    predictions = table(sections_of(store, "ozone"), "predictions")
    assert predictions["ozone"].tolist() == [1.42, 2.51, 3.21, 4.29, 5.24]
    assert "uv254" in predictions["Warning"].iloc[-1]
    assert predictions["Warning"].iloc[2] == ""


def test_a_prediction_shows_the_range_over_seeds(store):
    study = Study("curve", store)
    models = study.models(study.runs["run_id"].tolist())
    at_ten = sorted(model.values({"x": np.array([10.0])})[0, 0] for model in models)
    (row,) = table(sections_of(store, "curve"), "predictions").to_dict("records")
    assert [row[f"Runs: {word}"] for word in ("lowest", "median", "highest")] == at_ten
    assert row["Warning"] == "outside the training range: x"
    (finding,) = filter(None, (section.finding for section in sections_of(store, "curve")))
    assert "1 row with no target (1 outside the training range)" in finding
    assert (
        f"between {format_number(at_ten[0])} and {format_number(at_ten[2])} for row 21" in finding
    )


def test_a_held_value_is_used_and_one_out_of_range_is_pointed_out(store):
    sections = sections_of(store, "ozone", ["UV254=0.65"])
    (model,) = Study("ozone", store).models([Study("ozone", store).runs["run_id"].iloc[0]])
    best = table(sections, "extremes").set_index("Input").loc["ozone"]
    at_best = {"ozone": np.array([best["Highest at"]]), "uv254": np.array([0.65])}
    assert best["Highest output"] == pytest.approx(model.values(at_best)[0, 0])
    assert "uv254 lies outside the training range" in prose(sections)


def test_values_with_no_logarithm_get_a_message(store):
    assert "column 'b': -1 has no logarithm" in prose(sections_of(store, "logarithm"))
    with pytest.raises(InputError, match="hold: column 'a': 0 has no logarithm"):
        sections_of(store, "logarithm", ["a=0"])


def test_sample_rules_count_one_targets_network(store):
    assert "each network’s W = 131 weights" in prose(sections_of(store, "targets"))


def test_an_ensemble_shows_its_members_spread_and_its_interval(store):
    study = Study("ozone", store)
    members = tuple(model.members[0] for model in study.models(study.runs["run_id"].tolist()))
    tags = {key: study.runs[key].iloc[0] for key in (names.DATA_DIGEST, names.SPLIT_DIGEST)}
    tags |= {names.ROLE: names.ENSEMBLE, names.IDENTITY: "ensemble"}
    files = {names.MODEL_FILE: model_to_json(Model(members, PredictionInterval(0.9, [2.0])))}
    record = RunRecord("e" * 32, "e", "FINISHED", 0, 0, {}, tags, {}, np.arange(0), {}, files)
    run_id = store.write("ozone", [record])["ensemble"]

    sections = sections_of(store, "ozone", run_id=run_id)
    assert "average of 3 networks" in prose(sections)
    predictions = table(sections, "predictions")
    assert np.allclose(predictions["upper_removal"] - predictions["predicted_removal"], 2)
    assert table(sections, "importance")["Ranked first in"].sum() == 3
    assert "model-training" not in {chart.name for chart in blocks(sections, Chart)}
