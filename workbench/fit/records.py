"""A search in a study: its record, and the two models that it ends with as runs."""

import json
from typing import TYPE_CHECKING

from workbench.analysis.findings import Findings
from workbench.analysis.held_out import HeldOut
from workbench.config.request import Request
from workbench.data.table import Dataset, SomeRows
from workbench.fit.findings import findings_of
from workbench.fit.search import Found, Refitted, Search
from workbench.metrics import CROSS_ENTROPY, MSE, row_losses
from workbench.model.ensemble import model_to_json
from workbench.notes import is_caution
from workbench.run import names
from workbench.run.describe import digest
from workbench.run.record import NO_STEPS, RunRecord, new_run_id, now_ms, storable_results
from workbench.run.scores import Scorer
from workbench.sweeps.asked import Asked
from workbench.sweeps.journal import Concluded, Journal
from workbench.sweeps.plan import table_key_of
from workbench.sweeps.progress import Progress

if TYPE_CHECKING:
    from workbench.tracking.store import Store


def fit_study(
    store: "Store",
    study: str,
    search: Search,
    request: Request,
    dataset: Dataset,
    progress: Progress,
) -> tuple[Found, Findings, Concluded]:
    """Runs the search in a study, and makes the ensemble that study's model."""
    cautions = {table_key_of(dataset): list(filter(is_caution, search.notes))}
    journal = Journal(store, study, Asked("fit", {"": (request, dataset)}), cautions)
    found = search.run(store, study, progress)
    models = {names.SINGLE: found.single, names.ENSEMBLE: found.ensemble}
    records = {role: _record(found, refitted, role) for role, refitted in models.items()}
    stored = store.write(study, list(records.values()))
    identities = {role: record.tags[names.IDENTITY] for role, record in records.items()}
    findings = findings_of(found, {role: stored[identity] for role, identity in identities.items()})
    return found, findings, journal.conclude_fit(findings, {*found.trials, *identities.values()})


def _validation_file(found: Found, refitted: Refitted) -> bytes:
    encoder = found.prepared.encoder
    held = HeldOut(refitted.validation, encoder.actual(found.dataset.table.columns), found.split)
    kinds = (MSE, CROSS_ENTROPY) if encoder.classes else (MSE,)
    losses = {
        k: row_losses(k, held.actual, held.values, encoder.error_weight).tolist() for k in kinds
    }
    return json.dumps({"row": held.rows.tolist(), **losses}).encode()


def _record(found: Found, chosen: Refitted, role: str) -> RunRecord:
    dataset, prepared, setup = found.dataset, found.prepared, chosen.jobs[0].setup
    model_file = model_to_json(chosen.model)
    scorer = Scorer(dataset, found.split, prepared)
    results = scorer.score(chosen.model.values(SomeRows(dataset.table, prepared.rows)))
    results[names.WEIGHTS] = chosen.model.n_weights
    # A single network keeps all its settings; an ensemble, those that its members share.
    params = {
        key: text
        for key, text in setup.params.items()
        if all(job.setup.params.get(key) == text for job in chosen.jobs)
    }
    validation = _validation_file(found, chosen)
    identity = digest(role, model_file, validation, setup.tags[names.SPLIT_DIGEST], setup.data_key)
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
        artifacts={
            names.MODEL_FILE: model_file,
            names.MEMBERS_FILE: members.encode(),
            names.VALIDATION_FILE: validation,
        },
    )
