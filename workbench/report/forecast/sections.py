"""Lays out the forecast and its backtests."""

import pandas as pd

from workbench.analysis.findings import Findings
from workbench.analysis.forecast_assessment import stored_backtests
from workbench.analysis.study import Study
from workbench.model.model import Model
from workbench.report.blocks import Block, Paragraph, Section
from workbench.report.forecast import backtests
from workbench.report.forecast.outlook import outlook_blocks
from workbench.run import names

_NO_DATA = (
    "The table is not in the store (see tracking.store_data), so the forecast and its backtests "
    "cannot be drawn."
)
_OF_A_FIT = (
    "A backtest is a forecast from a past time, its origin. Each was made by models that were "
    "trained and chosen on earlier rows alone."
)
_OF_A_RUN = (
    "A backtest is a forecast from a past time, its origin. The network learnt from the training "
    "rows alone, and reads later rows only as history."
)
_OF_SEVERAL_FOLDS = (
    " The errors by step cover every fold of its configuration, and the other figures this run."
)
_OF_A_TYPICAL_SEED = (
    " Like the verdict, the errors by step take the validation rows from its configuration’s "
    "median seed, if it has several."
)


def forecast_sections(
    study: Study, run: pd.Series, model: Model, findings: Findings, introduction: str
) -> list[Section]:
    stored, result = stored_backtests(study, run, model), findings.forecast
    season = result.season if result else 1
    outlook: list[Block] = [Paragraph(introduction)]
    outlook += outlook_blocks(model, *stored, season) if stored else [Paragraph(_NO_DATA)]
    if not (result and result.baselines):
        return [Section("The forecast", outlook)]
    tests = stored[1] if stored and stored[1].parts else None
    blocks: list[Block | None] = [
        Paragraph(_method(run, findings)),
        backtests.paths_chart(tests) if tests else None,
        backtests.steps_chart(findings) if len(findings.estimates) > 1 else None,
        backtests.autocorrelation_chart(tests.all, season) if tests else None,
        backtests.steps_listing(findings),
    ]
    return [Section("The forecast", outlook), Section("Backtests", list(filter(None, blocks)))]


def _method(run: pd.Series, findings: Findings) -> str:
    if run[names.ROLE] != names.TRAINING:
        return _OF_A_FIT
    if findings.evidence.cross_validated:
        return _OF_A_RUN + _OF_SEVERAL_FOLDS
    return _OF_A_RUN + _OF_A_TYPICAL_SEED * bool(findings.evidence.validation_rows)
