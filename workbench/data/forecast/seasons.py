"""Finds the seasons of a series, and their usual shape. It is handed training values alone."""

from collections.abc import Sequence

import numpy as np

from workbench.arrays import FloatArray, IntArray
from workbench.standalone_steps import profile_at

_FEWEST_CYCLES = 2
_MOST_SLOTS = 2_016  # of a profile: a week of five minutes
_YEAR_HARMONICS = 20  # of a season that is no whole number of steps
_SEASONAL = 3.0  # standard errors by which a profile's power has to pass that of noise
_SURE = 4.0  # standard errors of an autocorrelation
_NEARLY = 0.75


def covered(periods: Sequence[float], length: int) -> list[float]:
    return [period for period in periods if length >= _FEWEST_CYCLES * period]


def without_gaps(values: FloatArray) -> FloatArray:
    known = np.flatnonzero(~np.isnan(values))
    return np.interp(np.arange(len(values)), known, values[known])


def robust_deviation(errors: FloatArray) -> float:
    """From their median size, or from their mean size where most are next to 0."""
    return float(max(1.48 * np.median(np.abs(errors)), 0.8 * np.abs(errors).mean()))


def autocorrelations(values: FloatArray) -> FloatArray:
    """By lag, from 0."""
    power = np.abs(np.fft.rfft(values - values.mean(), 2 * len(values))) ** 2
    sums = np.fft.irfft(power)[: len(values)]
    return sums / sums[0] if sums[0] > 0 else np.zeros(len(values))


def undated_seasons(values: FloatArray) -> list[float]:
    """The lag at which changes recur, and any multiple of it at which they recur more closely."""
    values = without_gaps(values)
    for apart in (1, 4, 16):  # noise hides a slow cycle from changes between neighbours
        changes = values[apart:] - values[:-apart]
        if (longest := int(len(changes) / 2.5)) <= 2 * apart:
            break
        own = autocorrelations(changes)[: longest + 1]
        lags = np.arange(2 * apart, longest)
        rise = own[lags] - np.minimum.accumulate(own)[lags]
        lags = lags[(own[lags] > own[lags - 1]) & (own[lags] >= own[lags + 1]) & (rise > 0.2)]
        least = max(min(_SURE * np.sqrt(apart / len(changes)), 0.5 + 0.02 * apart), 0.2)
        if not len(lags := lags[own[lags] > least]):
            continue
        first = int(lags[own[lags] >= _NEARLY * own[lags].max()][0])
        multiples = np.arange(2 * first, longest, first)
        closer = own[multiples] / (1 - multiples / len(changes)) - own[first]
        if len(multiples) and closer.max() > max(0.03, least * (1 - own[first])):
            return [float(first), float(multiples[closer >= _NEARLY * closer.max()][0])]
        return [float(first)]
    return []


def _trend(values: FloatArray, period: float) -> FloatArray:
    """The centred mean over one period, continued in a straight line at each end."""
    sums, places = np.r_[0, np.cumsum(values)], np.arange(len(values)) + 0.5
    inner = np.clip(places, period / 2, len(values) - period / 2)

    def mean_at(centres: FloatArray) -> FloatArray:
        ends = (np.interp(centres + s * period / 2, np.arange(len(sums)), sums) for s in (1, -1))
        return (next(ends) - next(ends)) / period

    inward = np.clip(inner - np.sign(places - inner) * period, inner[0], inner[-1])
    run = np.where(inward == inner, 1, inner - inward)
    return mean_at(inner) + (mean_at(inner) - mean_at(inward)) / run * (places - inner)


def _profile(values: FloatArray, ticks: IntArray, period: float) -> FloatArray:
    """Each harmonic's mean over the cycles, shrunk by how much it differs among them."""
    slots, count = min(round(period), _MOST_SLOTS), int(len(values) / period)
    if count < _FEWEST_CYCLES:
        return np.zeros(1)
    times = ticks[-1] - (np.arange(count * slots) * period / slots)[::-1]
    cycles = np.interp(times, ticks, values - _trend(values, period)).reshape(count, slots)
    harmonics = np.fft.rfft(cycles, axis=1)[:, 1:]
    mean, noise = harmonics.mean(axis=0), harmonics.var(axis=0, ddof=1) / count
    power = np.abs(mean) ** 2

    def smoothed(own: FloatArray) -> FloatArray:
        return np.convolve(np.pad(own, 1, mode="edge"), [0.25, 0.5, 0.25], mode="valid")

    noise = np.maximum(noise if count > 8 else smoothed(noise), 1e-24)
    ratios = power / noise
    kept = len(ratios) if period == slots else _YEAR_HARMONICS
    # Either the harmonics stand out together, or one of the first does by itself.
    together = ratios[:kept].mean() > (1 + _SEASONAL / np.sqrt(kept)) * (1 + 1 / (count - 1))
    if not (together or ratios[:2].max() > 5 + 12 / (count - 1)):
        return np.zeros(1)
    order = np.arange(1, len(mean) + 1)
    shrunk = mean * np.maximum(1 - 1 / np.maximum(ratios, 1e-9), 0) * (order <= kept)
    shrunk *= np.exp(-2j * np.pi * order * (times[0] % period) / period)  # to start at tick 0
    return np.fft.irfft(np.r_[0, shrunk], slots)


def fit_profiles(
    values: FloatArray, ticks: IntArray, periods: Sequence[float]
) -> list[list[float]]:
    """One for each period, the shortest first. A season that is not there has a single 0."""
    profiles = [np.zeros(1) for _ in periods]
    # Gaps are bridged without the seasons, which a second round knows.
    for _ in range(1 + bool(np.isnan(values).any())):
        pairs = zip(periods, profiles, strict=True)
        seasonal = np.sum([profile_at(period, own, ticks) for period, own in pairs], axis=0)
        rest = without_gaps(values - seasonal) + seasonal
        for number, period in enumerate(periods):
            profiles[number] = _profile(rest, ticks, period)
            rest = rest - profile_at(period, profiles[number], ticks)
    return [profile.tolist() for profile in profiles]
