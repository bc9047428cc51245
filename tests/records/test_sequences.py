"""Random sequences of commands, against a plain model of whose answer is the study's."""

import itertools
from dataclasses import dataclass

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

import workbench
from tests.records.commands import FIT, client, interrupted, predict, train, write_level
from workbench.analysis.study import Study
from workbench.errors import InputError
from workbench.report.build import as_concluded
from workbench.report.verdict import verdict
from workbench.run import names
from workbench.tracking.store import open_store

FILES = st.sampled_from(["a/data.csv", "b/data.csv"])
LEVELS = st.sampled_from([17.5, 1750, 175000])
STUDIES = (f"s{number}" for number in itertools.count())


@dataclass
class Done:
    kind: str
    level: float  # which stands for the table
    finished: bool
    run_id: str = ""  # its model, as first named
    rankings: object = None


class Commands(RuleBasedStateMachine):
    @initialize(kind=st.sampled_from(["run", "sweep", "fit"]), stop=st.booleans())
    def start(self, kind, stop):
        self.study, self.levels, self.history, self.deleted = next(STUDIES), {}, [], set()
        self.edit("a/data.csv", 17.5)
        self.edit("b/data.csv", 1750)
        self.do(kind, "a/data.csv", FIT if kind == "fit" else "network.hidden=2", stop)

    def do(self, kind, file, words, stop):
        line = f"{kind} data.path={file} {words} study={self.study}"
        finished = not interrupted(line) if stop else bool(train(line))
        self.history.append(Done(kind, self.levels[file], finished))

    @rule(file=FILES, level=LEVELS)
    def edit(self, file, level):
        write_level(file, level)
        self.levels[file] = level

    @rule(file=FILES, seed=st.integers(0, 1), stop=st.sampled_from([False, False, True]))
    def run(self, file, seed, stop):
        self.do("run", file, f"network.hidden=2 seed={seed}", stop)

    @rule(file=FILES, sizes=st.sampled_from(["1,2", "2,3"]), stop=st.booleans())
    def sweep(self, file, sizes, stop):
        self.do("sweep", file, f"network.hidden={sizes} seed=range(3)", stop)

    @rule(file=FILES, stop=st.booleans())
    def fit(self, file, stop):
        self.do("fit", file, FIT, stop)

    @precondition(lambda self: self.expected() and self.expected().run_id not in self.deleted)
    @rule()
    def delete_the_model(self):
        self.delete(self.expected().run_id)

    @rule(step=st.integers(2, 5))
    def delete_some_runs(self, step):
        """The summary, which is the oldest, among them."""
        experiment = client().get_experiment_by_name(self.study).experiment_id
        for run in client().search_runs([experiment], order_by=["start_time"])[::step][:6]:
            self.delete(run.info.run_id)

    def delete(self, run_id):
        client().delete_run(run_id)
        self.deleted.add(run_id)

    def expected(self):
        on_table = [done for done in self.history if done.level == self.history[-1].level]
        searches = [done for done in on_table if done.finished and done.kind != "run"]
        runs = [done for done in on_table if done.kind == "run"]
        done = (searches or runs or on_table)[-1]
        return done if done.finished else None

    @invariant()
    def predict_and_report_follow_the_model(self):
        with open_store(None) as store:
            study = Study(self.study, store)
            if (done := self.expected()) is None:
                for use in (lambda: predict(self.study), lambda: as_concluded(study)):
                    with pytest.raises(InputError, match=r"did not finish\. Repeat that command"):
                        use()
            elif done.run_id in self.deleted:
                with pytest.raises(InputError, match=rf"{done.run_id}, was deleted.*{done.kind}"):
                    workbench.load(self.study)
                if study.run(done.run_id) is not None:  # or else it was trained again since
                    assert "was deleted" in verdict(self.reported(study, done)).cautions[-1]
            else:
                self.predicted(study, done)
                self.reported(study, done)

    def predicted(self, study, done):
        value, run_id, said = predict(self.study)
        assert value == pytest.approx(done.level, rel=0.3)
        assert "data.csv, 20" in said
        done.run_id = done.run_id or run_id
        assert run_id == done.run_id
        run = study.run(run_id)
        assert run[names.ROLE] == ("ensemble" if done.kind == "fit" else "training")
        assert (run[names.ORIGIN] == "fit") == (done.kind == "fit")

    def reported(self, study, done):
        findings = as_concluded(study)[1]
        assert findings.chosen.run_id == done.run_id
        if done.kind != "run":  # nothing that happened since has changed its verdict
            done.rankings = done.rankings or repr(findings.rankings)
            assert repr(findings.rankings) == done.rankings
        return findings


def test_the_studys_model_is_always_the_right_one_or_none(folder, few_candidates):
    limits = settings(
        max_examples=6,
        stateful_step_count=10,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(Commands, settings=limits)
