"""Normalised conformal prediction: errors are divided by the factors, and their quantile scales
the factors back. Only training rows and their cross-validated errors have a say."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from workbench import standalone
from workbench.analysis.held_out import HeldOut
from workbench.arrays import FloatArray, IntArray
from workbench.data.encoder import features_of
from workbench.data.fit_encoder import word_entry
from workbench.data.splitting.split import Split
from workbench.data.table import Column, SomeRows, Table
from workbench.documents import Input
from workbench.engine.problem import Layer
from workbench.fit.interval.noise import noise_factor
from workbench.fit.interval.sparseness import sparseness_factor
from workbench.model.ensemble import COVERAGE, Ensemble, Member, PredictionInterval
from workbench.model.support import group_count, sample_of, standardised

_FOLDS = 5
_MOST_CATEGORIES = 30  # of a word whose noise may differ


def calibrate(model: Ensemble, table: Table, split: Split, held: HeldOut) -> PredictionInterval:
    """Dates are left out of the factors: `held` allows for the time ahead."""
    kinds, targets = model.input_kinds, model.target_names
    numbers = [name for name, kind in kinds.items() if kind == "number"]
    training = SomeRows(table, sample_of(split.train, len(kinds)))

    def seen(rows: SomeRows, predicted: FloatArray) -> dict[str, Column]:
        return {name: rows[name] for name in kinds} | standalone.as_inputs(targets, predicted)

    columns, scales = seen(SomeRows(table, held.rows), held.values), np.ones_like(held.values)
    if sparseness := sparseness_factor(numbers, targets, training, group_count(split)):
        scales *= standalone.values(sparseness.document, columns)
    words = (word_entry(name, columns[name]) for name, kind in kinds.items() if kind == "word")
    inputs = standardised([*numbers, *targets], columns)
    inputs += [entry for entry in words if 1 < len(entry["categories"]) <= _MOST_CATEGORIES]
    noise, cross_fitted = _noise(inputs, targets, columns, held, scales)
    widths = np.array(
        [held.half_width(k, COVERAGE, own) for k, own in enumerate((scales * cross_fitted).T)]
    )

    # Each factor is made 1 for a typical training row, so that the half-widths are typical too.
    factors, usual_rows = [], seen(training, model.values(training))
    for each in filter(None, (noise, sparseness)):
        usual = np.median(standalone.values(each.document, usual_rows), axis=0)
        hidden, (weights, biases) = each.layers
        factors.append(replace(each, layers=[hidden, Layer(weights, biases - np.log(usual))]))
        widths *= usual
    return PredictionInterval(COVERAGE, widths.tolist(), tuple(factors))


def _noise(
    inputs: list[Input],
    targets: tuple[str, ...],
    columns: Mapping[str, Column],
    held: HeldOut,
    scales: FloatArray,
) -> tuple[Member | None, FloatArray]:
    """The factor, and its value for each row when it is fitted without that row's unit."""
    sizes, cross_fitted = np.abs(held.values - held.actual) / scales, np.ones_like(scales)
    if not inputs:
        return None, cross_fitted

    def some(rows: IntArray) -> dict[str, Column]:
        return {entry["name"]: columns[entry["name"]][rows] for entry in inputs}

    folds = held.units % _FOLDS
    sample = sample_of(np.arange(len(sizes)), sum(len(features_of(e)) for e in inputs))
    features = standalone.input_features(inputs, some(sample))

    def fitted(kept: IntArray) -> Member | None:
        rows = sample[kept]
        return noise_factor(inputs, targets, features[kept], sizes[rows], held.units[rows])

    if not (whole := fitted(np.arange(len(sample)))):
        return None, cross_fitted
    for fold in np.unique(folds):
        if without := fitted(np.flatnonzero(folds[sample] != fold)):
            rows = np.flatnonzero(folds == fold)
            cross_fitted[rows] = standalone.values(without.document, some(rows))
    return whole, cross_fitted
