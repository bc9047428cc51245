"""Which past values a network sees: single lags, moving averages and the place in each season."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from workbench.data.spec import ForecastSpec
from workbench.documents import Lagged, Recipe
from workbench.errors import InputError

_LONGEST_AVERAGE = 200
_MANY_ROWS = 500
_ROWS_FOR_INPUT_LAGS = 200  # on fewer, an input's effect is all that can be learnt of it
_ROWS_FOR_CYCLES = 250
_SEASONS_AVERAGED, _SEASONS_IN_MEDIAN = 8, 5
_ROWS_PER_HARMONIC = 40
_MOST_HARMONICS = 3
_MOST_INPUTS_WITH_ALL_LAGS = 6
_FEWEST_ROWS = 4


@dataclass(frozen=True)
class Lagging:
    spec: ForecastSpec
    recipe: Recipe  # with its seasons and `changes` settled
    rows: int  # that train
    length: int  # of the longest series among them

    @cached_property
    def _seasons(self) -> list[int]:
        """Those whose lags leave most rows with a value, and are a whole number of steps."""
        whole = [int(period) for period in self.recipe["seasons"] if period % 1 == 0]
        return [period for period in whole if 3 * period <= self.length]

    def own_lags(self) -> list[int]:
        """The latest values, more of them on more rows, and those around one season ago."""
        recent = int(np.clip(round(np.log2(self.rows) - 3), 2, 6))
        if not self._seasons:
            recent = int(np.clip(round(np.sqrt(self.rows) * 0.7), 2, 12))
        around = {lag for season in self._seasons for lag in (season - 1, season, season + 1)}
        most = max(self.length // 3 + 1, 1)
        return sorted(lag for lag in {*range(1, recent + 1), *around} if 0 < lag <= most)

    def features(self) -> list[Lagged]:
        target, asked = self.recipe["target"], sorted(set(self.spec.lags))
        if asked and asked[-1] > self.length - _FEWEST_ROWS:
            raise InputError(
                f"forecast.lags reaches back {asked[-1]:,} steps, but the training rows span only "
                f"{self.length:,}. Use shorter lags."
            )
        averages = not asked if self.spec.averages is None else self.spec.averages
        lags = asked or self.own_lags()
        # Beside changes, the last value is what the others are measured from.
        single = [lag for lag in lags if lag > self.recipe["changes"]]
        features = [_single(target, lag) for lag in single]
        features += self._averages(target) if averages else ()
        features = features or [_single(target, 1)]
        kinds = self.recipe["known"] | self.recipe["past_only"]
        for name, kind in kinds.items():
            if name in self.recipe["effects"] and averages and self.rows < _ROWS_FOR_INPUT_LAGS:
                continue
            features += self._of_input(name, kind == "word", lags, len(kinds), averages=averages)
        return features

    def _averages(self, name: str) -> Iterator[Lagged]:
        for span in (3, 8, 24):
            if span <= self.length:
                yield _average(name, f"recent {span}", np.arange(1, 3 * span + 1), span)
        if self._seasons and (self.length > 10 * self._seasons[-1] or self.rows > _MANY_ROWS):
            for season in self._seasons:
                earlier = season * np.arange(1, _SEASONS_AVERAGED + 1)
                yield _average(name, f"every {season}", earlier, 4)
                yield _average(name, f"every {season}, a step earlier", earlier + 1, 4)
                if self.spec.robust:
                    yield _median(name, f"every {season}", earlier)
                    yield _median(name, f"every {season}, a step earlier", earlier + 1)
                if 2 < season <= _LONGEST_AVERAGE:
                    yield _average(name, f"last {season}", np.arange(1, season + 1), np.inf)

    def _of_input(
        self, name: str, words: bool, own: Sequence[int], inputs: int, *, averages: bool
    ) -> Iterator[Lagged]:
        first = int(name in self.recipe["past_only"])
        lags = {first, 1}
        if not words and inputs <= _MOST_INPUTS_WITH_ALL_LAGS:
            if self.spec.lags:
                lags |= set(own)
            elif first:  # only its lags can help, and they may lead by several steps
                lags |= {lag for lag in own if lag <= 6}
            elif self.rows > _MANY_ROWS:
                lags |= {2, *self._seasons[:1]}
            if averages and self.rows >= _ROWS_FOR_INPUT_LAGS:
                yield _average(name, "recent 8", np.arange(1, 25), 8)
        yield from (_single(name, lag) for lag in sorted(lags))

    def cycles(self) -> list[float]:
        """The periods whose sines and cosines are inputs: the first harmonics of each season."""
        seasons = self.recipe["seasons"]
        if not seasons or (self.recipe["adjusted"] and self.rows < _ROWS_FOR_CYCLES):
            return []
        count = np.clip(self.rows // (_ROWS_PER_HARMONIC * len(seasons)), 1, _MOST_HARMONICS)
        periods = (season / k for season in seasons for k in range(1, count + 1))
        return sorted({float(f"{period:.10g}") for period in periods if period >= 2})


def _single(column: str, lag: int) -> Lagged:
    name = f"{column}(t−{lag})" if lag else f"{column}(t)"
    return Lagged(name=name, column=column, lags=[lag], weights=[1.0])


def _average(column: str, title: str, lags: np.ndarray, span: float) -> Lagged:
    """Exponentially weighted, with the usual smoothing constant 2 / (span + 1)."""
    weights = np.round((1 - 2 / (span + 1)) ** np.arange(len(lags)), 6)
    name = f"{column}(mean of {title})"
    return Lagged(name=name, column=column, lags=lags.tolist(), weights=weights.tolist())


def _median(column: str, title: str, lags: np.ndarray) -> Lagged:
    name = f"{column}(median of {title})"
    return Lagged(name=name, column=column, lags=lags[:_SEASONS_IN_MEDIAN].tolist(), weights=[])
