"""The sections about the chosen model, each only where it has something to show."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from workbench.analysis.diagnostics.chosen import load_chosen
from workbench.analysis.diagnostics.hold import parse_hold
from workbench.analysis.findings import ChosenModel, Findings
from workbench.analysis.study import Study
from workbench.engine.stop_reasons import STOP_REASONS
from workbench.errors import InputError, StoreError
from workbench.model.model import Model
from workbench.report.blocks import Block, Paragraph, Section
from workbench.report.chosen.classification import classification_blocks
from workbench.report.chosen.effects import effect_blocks
from workbench.report.chosen.predictions import prediction_section
from workbench.report.chosen.regression import regression_blocks
from workbench.report.chosen.sample_size import sample_size_blocks
from workbench.report.chosen.training import history_charts, surface_charts
from workbench.report.chosen.weights import weight_blocks
from workbench.report.forecast.sections import forecast_sections
from workbench.report.numbers import counted
from workbench.report.style import report_style
from workbench.run import names
from workbench.run.settings import Settings

_NO_DATA = (
    "The table is not in the store (see tracking.store_data), so its fit, the inputs’ effects "
    "and predictions cannot be shown."
)
_SCALED_WEIGHTS = (
    "The weights give one step of the series as the network sees it: scaled, and perhaps as "
    "changes or with its seasons taken out. They are not in the target’s units."
)
_FLAT = "Nothing: the model is flat, and gives practically the same answer for every row."


@report_style()
@np.errstate(all="ignore")  # a wild network's overflow shows as a gap, not as a warning
def model_sections(
    study: Study, run_id: str, hold: Sequence[str], findings: Findings | None = None
) -> list[Section]:
    """`findings` name the single model that `fit` offers, and hold a forecast's errors by step."""
    findings = findings or Findings()
    single = findings.search.single if findings.search else None
    run = study.run(run_id)
    assert run is not None, "findings are about a run of their study"
    (model,) = study.models([run_id])
    if model.forecast:
        return _of_forecast(study, run, model, findings)
    chosen = load_chosen(study, run, model)
    swept = run[names.ROLE] == names.TRAINING  # the models that `fit` ends with have no history

    fit: list[Block] = [Paragraph(_introduction(run, model))]
    effects: list[Block] = []
    training: list[Block] = []
    if swept:
        training += history_charts(next(study.histories([run_id])), run)
    if chosen:
        held = parse_hold(hold, chosen.table, model.conventions)
        effects = [Paragraph(_FLAT)] if chosen.is_flat else effect_blocks(chosen, held)
        fit += classification_blocks(chosen) if model.classes else regression_blocks(chosen)
    else:
        fit.append(Paragraph(_NO_DATA))
    if len(model.members) == 1:
        training += surface_charts(chosen) if chosen else []
        training += weight_blocks(model.members[0], "the chosen model")
    rows = len(chosen.split.train) if chosen else run.get(names.result("rows", "train"))
    sections = [
        Section("The chosen model", fit),
        *([prediction_section(chosen)] if chosen else []),
        Section("What the inputs do", effects),
        Section("Its training and weights" if swept else "Its weights", training),
        Section("The single model’s weights", _single_weights(study, single) if single else []),
        Section(
            "Enough rows?", sample_size_blocks(model, run, int(rows)) if pd.notna(rows) else []
        ),
    ]
    return [section for section in sections if section.blocks]


def _of_forecast(study: Study, run: pd.Series, model: Model, findings: Findings) -> list[Section]:
    sections = forecast_sections(study, run, model, findings, _introduction(run, model))
    if run[names.ROLE] != names.TRAINING:
        return sections
    training: list[Block] = [*history_charts(next(study.histories([run["run_id"]])), run)]
    training += [Paragraph(_SCALED_WEIGHTS), *weight_blocks(model.members[0], "the chosen model")]
    return [*sections, Section("Its training and weights", training)]


def _single_weights(study: Study, single: ChosenModel) -> list[Block]:
    try:
        (model,) = study.models([single.run_id])
    except (InputError, StoreError) as error:
        return [Paragraph(f"The single model cannot be shown. {error}")]
    text = (
        f"These weights are not the ensemble’s, but those of the single model (run {single.run_id}"
        f"): {single.description or 'one network'}."
    )
    return [Paragraph(text), *weight_blocks(model.members[0], "the single model")]


def _introduction(run: pd.Series, model: Model) -> str:
    if len(model.members) > 1:
        average = "a weighted average" if model.forecast else "the average"
        return (
            f"The model is {average} of {len(model.members)} networks, with "
            f"{model.n_weights:,} weights in all (run {run['run_id']})."
        )
    (network,) = model.members
    sizes = [len(network.encoder.feature_names), *(len(layer.biases) for layer in network.layers)]
    text = f"The model is a network of {'-'.join(map(str, sizes))} nodes"
    text += f" ({', '.join(network.activations)})"
    if network.encoder.document["pca"]:
        text += f" on principal components of the {len(model.input_names):,} inputs"
    if Settings.of(run).per_target and len(model.target_names) > 1:
        text += ", made of one network for each target, side by side"
    if run[names.ROLE] != names.TRAINING:
        return f"{text}, stored as run {run['run_id']}."
    return (
        f"{text}, from “{run[names.LABEL]}” with seed {run['seed']} (run {run['run_id']}). After "
        f"{counted(int(run[names.EPOCHS]), 'epoch')} it stopped on "
        f"{STOP_REASONS[run[names.STOP_REASON]]}."
    )
