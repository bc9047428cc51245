"""Which model is a study's, case by case."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import workbench
from tests.records.commands import (
    FIT,
    SWEEP,
    client,
    command,
    findings_in,
    interrupted,
    predict,
    report,
    summary_id,
    train,
    while_training,
    write_level,
)
from tests.studies import write_table
from workbench.analysis.study import Study
from workbench.errors import InputError
from workbench.report.build import as_concluded
from workbench.report.verdict import verdict
from workbench.run import names
from workbench.sweeps import journal
from workbench.tracking.store import open_store

A, B = "data.path=a/data.csv", "data.path=b/data.csv"
LINES = {"run": f"run {A}", "sweep": f"sweep {A} {SWEEP}", "fit": f"fit a/data.csv {FIT}"}


@pytest.fixture(autouse=True)
def tables(folder, few_candidates, no_figures):
    write_level("a/data.csv", 17.5)
    write_level("b/data.csv", 1750)


def near(level):
    return pytest.approx(level, rel=0.05)


def concluded(name="data"):
    with open_store(None) as store:
        return as_concluded(Study(name, store))[1]


def refusals(match):
    for line in ("predict data a/data.csv", "export data -o model.py"):
        with pytest.raises(InputError, match=match):
            command(line)
    with pytest.raises(InputError, match=match):
        workbench.load("data")


def test_the_table_last_used_decides_and_is_named(capsys):
    train(LINES["fit"])
    train(f"run {B}")
    value, run_id, said = predict("data")
    assert value == near(1750)
    workbench.load("data")
    started = workbench.runs("data")["started"].iloc[-1].to_pydatetime().astimezone()
    for text in (said, command("export data -o model.py").err, capsys.readouterr().err):
        assert f"Model: run {run_id} of data (" in text
        assert f"trained on b/data.csv, {started:%Y-%m-%d}" in text


def test_a_sweep_that_trains_nothing_still_brings_its_table_back():
    for table, level in ((A, 17.5), (B, 1750), (A, 17.5)):
        train(f"sweep {table} {SWEEP}")
        assert predict("data").value == near(level)


@pytest.mark.parametrize("fitted_before", [False, True])
def test_an_interrupted_fit_leaves_no_model_of_its_table(fitted_before):
    if fitted_before:
        train(LINES["fit"])
        write_level("a/data.csv", 1750)
    assert interrupted(LINES["fit"], run_number=9)
    refusals("no model of .*data.csv yet: its fit did not finish. Repeat that command")
    assert "already stored" in train(LINES["fit"]).err
    assert predict("data").value == near(1750 if fitted_before else 17.5)


def test_a_finished_sweep_outlasts_an_unfinished_fit_and_says_so():
    train(LINES["sweep"])
    run_id = predict("data").run_id
    assert interrupted(LINES["fit"])
    assert predict("data").run_id == run_id
    assert "A later fit has not finished." in predict("data").said


@pytest.mark.parametrize("kind", LINES)
def test_a_deleted_model_is_restored_or_trained_again_but_never_replaced(kind):
    train(f"run {A} network.hidden=0")
    train(LINES[kind])
    before = predict("data")
    client().delete_run(before.run_id)
    refusals(f"run {before.run_id}, was deleted. Restore it in the UI, or repeat the {kind}")
    client().restore_run(before.run_id)
    assert predict("data") == before
    client().delete_run(before.run_id)
    train(LINES[kind])
    assert predict("data").value == before.value


def emptied(pattern):
    for file in Path("mlruns").rglob(pattern):
        file.write_bytes(b"")


def cut_records():
    for file in Path("mlruns").rglob("commands/*.json"):
        file.write_bytes(file.read_bytes()[:50])


@pytest.mark.parametrize("kind", LINES)
def test_lost_files_stop_predict_until_the_command_is_repeated(kind):
    train(LINES[kind])
    value, count = predict("data").value, len(workbench.runs("data"))
    for damage in (lambda: shutil.rmtree("mlruns"), lambda: emptied("model.json"), cut_records):
        damage()
        refusals("(?i)repeat the command")
        train(LINES[kind])
        assert (predict("data").value, len(workbench.runs("data"))) == (value, count)
    assert findings_in(report("data"))["chosen"]["run_id"] == predict("data").run_id


def test_a_damaged_record_does_not_bring_an_earlier_model_back():
    train(LINES["sweep"])
    train(f"sweep {B} {SWEEP}")
    max(Path("mlruns").rglob("commands/*.json")).write_bytes(b"")
    refusals("has lost its files")


def test_lost_findings_are_not_made_up():
    train(LINES["fit"])
    emptied("findings.json")
    with pytest.raises(InputError, match=r"has lost its findings\. Repeat its fit"):
        report("data")


@pytest.mark.parametrize("kind", ["run", "sweep"])
def test_earlier_runs_that_lost_their_files_are_left_out(kind):
    train(f"sweep {A} network.hidden=3 seed=range(4)")
    shutil.rmtree("mlruns")
    train(LINES[kind])
    findings = concluded()
    assert findings.rankings[0].runs == (6 if kind == "sweep" else 1)
    assert kind == "run" or "files are lost: 4 earlier runs" in " ".join(verdict(findings).lines)


def standings(findings):
    entries = findings.rankings[0].entries
    return [(e.label, e.runs, e.standing, e.estimate, e.over_best) for e in entries]


def test_nothing_deleted_in_the_ui_makes_a_verdict_surer():
    write_table("a/data.csv")
    line = f"sweep {A} network.hidden=3,4,5 seed=range(6) stop.epochs=20"
    train(line)
    before, runs = concluded(), workbench.runs("data")
    assert "cannot tell" in {entry.standing for entry in before.rankings[0].entries}
    client().delete_run(summary_id("data"))
    assert verdict(concluded()) == verdict(before)
    rivals = runs[runs[names.CONFIGURATION] != before.rankings[0].best.configuration]
    for run_id in rivals["run_id"]:
        client().delete_run(run_id)
    assert verdict(concluded()) == verdict(before)
    train(line.replace("3,4,5", str(before.rankings[0].best.hidden[0])))
    assert standings(concluded()) == standings(before)
    assert "still counted: 12 runs" in " ".join(verdict(concluded()).lines)


def test_a_sweep_after_a_fit_ranks_its_own_runs_alone():
    train(LINES["fit"])
    train(LINES["sweep"])
    train(f"{LINES['sweep']} study=alone")
    assert len(concluded().rankings) == 1
    assert standings(concluded()) == standings(concluded("alone"))
    assert predict("data").value == predict("alone").value


def test_a_sweep_covers_earlier_sweeps_and_keeps_their_cautions():
    table = write_table("a/data.csv")
    table.assign(copy=table["y"] + table["a"])[["a", "b", "copy", "y"]].to_csv("t.csv", index=False)
    train(f"sweep data.path=t.csv data.inputs=[a,b,copy] {SWEEP}")
    train(f"sweep data.path=t.csv data.inputs=[a,b] {SWEEP}")
    findings = concluded("t")
    assert findings.rankings[0].runs == 12
    assert "identity" in [note.kind for note in findings.cautions]


def test_a_later_run_leaves_the_sweeps_model_and_says_so():
    train(LINES["sweep"])
    before = predict("data")
    assert "The model of data remains that of its sweep" in train(LINES["run"]).err
    assert predict("data") == before
    assert concluded().chosen.run_id == before.run_id


def test_a_sweep_over_two_tables_has_a_model_for_each():
    train(f"sweep data.path=a/data.csv,b/data.csv {SWEEP}")
    models = concluded().chosen_by_table
    assert concluded().chosen is None
    refusals(f"several tables.* {models['a/data.csv'].run_id} for a/data.csv")
    for table, level in (("b/data.csv", 1750), ("a/data.csv", 17.5)):
        assert predict(models[table].run_id).value == near(level)
        train(f"run data.path={table}")
        value, run_id, _ = predict("data")
        findings = concluded()
        assert value == near(level)
        assert findings.chosen.run_id == findings.rankings[0].best.run_id == run_id
        assert findings.estimates[0].value == pytest.approx(0.003 * level, rel=2)
        assert [ranking.runs for ranking in findings.rankings] == [6, 6]


def test_sweeps_and_fits_are_compared_by_the_models_that_they_ended_with():
    write_table("t.csv")
    train("sweep data.path=t.csv network.hidden=0,1 seed=range(3) study=swept")
    for seed in (0, 1):
        train(f"fit t.csv {FIT} seed={seed} study=fit{seed}")
    own = {name: concluded(name) for name in ("swept", "fit0", "fit1")}
    models = {
        name: {f.chosen.run_id, (f.search.single or f.chosen).run_id}
        for name, f in own.items()
        if f.search
    }

    mixed = findings_in(report("swept", "fit0"))
    (ranking,) = mixed["rankings"]
    swept = [entry for entry in ranking["entries"] if entry["studies"] == ["swept"]]
    assert [e["run_id"] for e in swept] == [e.run_id for e in own["swept"].rankings[0].entries]
    assert {e["run_id"] for e in ranking["entries"] if e not in swept} == models["fit0"]
    assert "dropped early" not in {entry["standing"] for entry in ranking["entries"]}
    assert mixed["chosen"]["run_id"] in models["fit0"]

    both = findings_in(report("fit0", "fit1"))
    assert {e["run_id"] for e in both["rankings"][0]["entries"]} == models["fit0"] | models["fit1"]
    assert both["chosen"]["run_id"] == both["rankings"][0]["entries"][0]["run_id"]


def test_a_study_renamed_during_its_sweep_gets_its_report():
    def rename():
        client().rename_experiment(client().get_experiment_by_name("data").experiment_id, "new")

    with while_training(rename, run_number=2):
        out = command(LINES["sweep"]).out
    assert Path(out.rpartition("Report: ")[2].strip()).exists()
    assert client().get_experiment_by_name("data") is None
    assert findings_in(report("new"))["chosen"]["run_id"] == predict("new").run_id
    assert "study=new\nworkbench report new" in Path("reports/new/report.md").read_text("utf-8")


def test_of_two_sweeps_at_once_the_one_that_ends_last_concludes():
    with while_training(lambda: train(f"sweep {A} network.hidden=0 seed=range(3)")):
        train(LINES["sweep"])
    assert concluded().rankings[0].runs == 9


def test_a_sweep_reports_on_itself_while_another_is_unfinished():
    with while_training(lambda: interrupted(f"sweep {B} {SWEEP}")):
        command(LINES["sweep"])
    assert findings_in(Path("reports/data"))["estimates"][0]["value"] < 1


def test_report_settings_stay_until_they_are_given_again():
    def settings():
        with open_store(None) as store:
            return tuple(vars(Study("data", store).conclusion.report).values())

    train(f"{LINES['sweep']} report.question=Why? report.rank_by=train_error report.hold=[x=1]")
    train(LINES["sweep"])
    assert settings() == ("Why?", "train_error", ("x=1",))
    train(f"sweep {B} {SWEEP} report.rank_by=auto")
    assert settings() == ("Why?", "auto", ())


def test_runs_that_are_not_read_back_are_as_the_store_gives_them(monkeypatch):
    frames = []

    def runs_frame(*arguments, real=journal.runs_frame, **options):
        frames.append(real(*arguments, **options))
        return frames[-1]

    monkeypatch.setattr(journal, "_MANY_RUNS", 1)
    monkeypatch.setattr(journal, "runs_frame", runs_frame)
    train(f"sweep {A} trainer=lm,gd trainer.learning_rate=90 seed=range(3)")
    with open_store(None) as store:
        pd.testing.assert_frame_equal(*frames, store.runs("data", deleted=True), check_exact=True)


def test_another_hydra_sweeper_concludes_too():
    train(f"{LINES['sweep']} hydra/sweeper=basic")
    assert concluded().rankings[0].runs == 6
    assert predict("data").value == near(17.5)
