"""The sections about the chosen model, each only where it has something to show."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from workbench.analysis.diagnostics.chosen import load_chosen
from workbench.analysis.diagnostics.hold import parse_hold
from workbench.analysis.findings import ChosenModel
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
from workbench.report.numbers import counted
from workbench.report.style import report_style
from workbench.run import names
from workbench.run.settings import Settings

_NO_DATA = (
    "The table is not in the store (see tracking.store_data), so its fit, the inputs’ effects "
    "and predictions cannot be shown."
)
_FLAT = "Nothing: the model is flat, and gives practically the same answer for every row."


@report_style()
@np.errstate(all="ignore")  # a wild network's overflow shows as a gap, not as a warning
def model_sections(
    study: Study, run_id: str, hold: Sequence[str], single: ChosenModel | None = None
) -> list[Section]:
    """`single` is the one network that `fit` offers beside an ensemble."""
    run = study.run(run_id)
    assert run is not None, "findings are about a run of their study"
    (model,) = study.models([run_id])
    if model.forecast:
        return [Section("The chosen model", [Paragraph(_introduction(run, model))])]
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
        return (
            f"The model is the average of {len(model.members)} networks, with "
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
