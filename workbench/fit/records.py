"""The two models that a search ends with, as runs of its study."""

from workbench.fit.search import Found, Refitted
from workbench.model.file import model_to_json
from workbench.run import names
from workbench.run.describe import digest
from workbench.run.record import NO_STEPS, RunRecord, new_run_id, now_ms, storable_results
from workbench.run.scores import Scorer
from workbench.sweeps.runner import RunStore

MEMBERS_FILE = "members.txt"


def store_models(store: RunStore, found: Found, verdict: list[str]) -> dict[str, str]:
    """Makes the ensemble the study's chosen model. Gives the run ids by role."""
    study = found.outcome.study
    records = {
        names.SINGLE: _record(found, found.single, names.SINGLE),
        names.ENSEMBLE: _record(found, found.ensemble, names.ENSEMBLE),
    }
    stored = store.write(study, list(records.values()))
    run_ids = {role: stored[record.tags[names.IDENTITY]] for role, record in records.items()}
    notes = {names.FIT_RUN: run_ids[names.ENSEMBLE], names.FIT_VERDICT: "\n".join(verdict)}
    store.open_study(study, notes)
    return run_ids


def _record(found: Found, chosen: Refitted, role: str) -> RunRecord:
    dataset, prepared, setup = found.dataset, found.prepared, chosen.jobs[0].setup
    model_file = model_to_json(chosen.model)
    rows = {name: dataset.table.columns[name][prepared.rows] for name in chosen.model.input_names}
    scorer = Scorer(dataset, found.folds.final.split, prepared)
    results = scorer.score(chosen.model.values(rows), softmax=prepared.problem.classification)
    results["final/weights"] = chosen.model.n_weights
    # A single network keeps all its settings; an ensemble, those that its members share.
    params = {
        key: text
        for key, text in setup.params.items()
        if all(job.setup.params.get(key) == text for job in chosen.jobs)
    }
    identity = digest(role, model_file, setup.tags[names.SPLIT_DIGEST], setup.data_key)
    members = "".join(f"{found.outcome.run_ids[job.identity]}\n" for job in chosen.jobs)
    now = now_ms()
    return RunRecord(
        run_id=new_run_id(),
        name=role,
        status="FINISHED",
        start_ms=now,
        end_ms=now,
        params=params | {names.LABEL: role},
        tags=setup.tags
        | {names.ROLE: role, names.IDENTITY: identity, names.CONFIGURATION: identity},
        results=storable_results(results),
        steps=NO_STEPS,
        curves={},
        artifacts={names.MODEL_FILE: model_file, MEMBERS_FILE: members.encode()},
    )
