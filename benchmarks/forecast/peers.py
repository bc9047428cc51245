"""statsforecast's methods, told the seasons and fitted afresh at every origin."""

import numpy as np
import pandas as pd
from statsforecast import models

from benchmarks.forecast.series import Case

_LONGEST_ARIMA_SEASON = 12
_LONGEST_ETS_SEASON = 24
_MOST_HARMONICS = 10


def _regressors(frame: pd.DataFrame, seasons: tuple[int, ...]) -> np.ndarray:
    """The inputs, and long seasons as sines: the usual way to give them to ARIMA."""
    periods = {s / k for s in seasons if s > _LONGEST_ARIMA_SEASON for k in range(1, s // 2)
               if k <= _MOST_HARMONICS}  # fmt: skip
    angles = 2 * np.pi * np.arange(len(frame))[:, None] / np.array(sorted(periods))
    return np.hstack([frame.drop(columns=["time", "y"]), np.sin(angles), np.cos(angles)])


def _arima(frame: pd.DataFrame, case: Case, starts: range) -> list[np.ndarray]:
    """Its orders are searched once, before the first origin, as the search is slow."""
    y, inputs = frame.y.to_numpy(float), _regressors(frame, case.seasons)

    def given(rows: slice) -> np.ndarray | None:
        return inputs[rows] if inputs.size else None

    season = case.seasons[0] if case.seasons[0] <= _LONGEST_ARIMA_SEASON else 1
    model = models.AutoARIMA(season_length=season, approximation=len(y) > 150)
    model.fit(y[: starts[0]], given(slice(starts[0])))
    return [
        model.forward(y[:t], case.horizon, given(slice(t)), given(slice(t, t + case.horizon)))[
            "mean"
        ]
        for t in starts
    ]


def peer_forecasts(frame: pd.DataFrame, case: Case, only_quick: bool) -> dict[str, list[float]]:
    # They take no gaps, so each gets the value of one longest season before.
    frame = frame.assign(y=frame.y.groupby(frame.index % case.seasons[-1]).ffill())
    y, season = frame.y.to_numpy(float), case.seasons[0]
    starts = case.starts(len(y))
    peers = {
        "Seasonal naive": models.SeasonalNaive(season),
        "AutoETS": models.AutoETS(season if season <= _LONGEST_ETS_SEASON else 1),
        "AutoTheta": models.AutoTheta(season),
    }
    if season > 1:
        peers["MSTL"] = models.MSTL(list(case.seasons))
    made = {
        name: [peer.forecast(y[:t], case.horizon)["mean"] for t in starts]
        for name, peer in peers.items()
    }
    if not only_quick:
        made["AutoARIMA"] = _arima(frame, case, starts)
    return {name: np.concatenate(own).tolist() for name, own in made.items()}
