"""Chooses the next experiments: by expected improvement, or else where least is known."""

from collections.abc import Mapping

import numpy as np
from scipy import spatial, special

from workbench.arrays import BoolArray, FloatArray
from workbench.data.columns import counted
from workbench.data.table import Column, holds_words
from workbench.decide.answer import Answer, predicted_table, space_notes
from workbench.decide.goal import Goal, output_names
from workbench.decide.space import Space, known_words, space_for, training_range
from workbench.decide.surrogate import Belief, Surrogate
from workbench.errors import InputError
from workbench.model.model import Model
from workbench.notes import Note
from workbench.standalone import word_indices

MOST_EXPERIMENTS = 200
_SAMPLES = 1_500
_NEARBY = 500  # added at each of the distances below, around the most promising candidates
_DISTANCES = (0.2, 0.07, 0.02)  # of each range
_PROMISING = 10
_MOST_ROWS = 800
_MOST_OUTPUTS = 8
_APART = (0.02, 1e-9)  # of some input's range; the second serves when the rows leave no such gap
_HELD_WITHIN = 0.05  # of an output's standard deviation


def next_experiments(
    model: Model, goal: Goal, measured: Mapping[str, Column] | None, count: int
) -> Answer:
    if not 1 <= count <= MOST_EXPERIMENTS:
        raise InputError(f"-n needs a number from 1 to {MOST_EXPERIMENTS}; found {count}.")
    space = space_for(model, goal, measured, beyond=True)
    rows = measured or {name: own[:0] for name, own in space.columns(space.low[None]).items()}
    points = _Planner(model, space, goal, rows).choose(count)
    if goal.aims:
        gain = "gain on the best measured so far" if measured else "achieve"
        purpose = f"chosen for what they may {gain}"
    elif goal.constraints(model):
        purpose = "where least is known and the constraints are likely to hold"
    else:
        purpose = "where the model knows least"
    text = f"{counted(len(points), 'experiment')}, {purpose}. Add the results and fit again."
    notes = [Note("suggested", text)] if len(points) else []
    if len(points) < count:
        text = "No other setting within the bounds was found that has not been measured."
        notes.append(Note("exhausted", text))
    notes += space_notes(model, space, bool(measured))
    return Answer(predicted_table(model, space, points), tuple(notes), found=bool(len(points)))


class _Planner:
    def __init__(self, model: Model, space: Space, goal: Goal, rows: Mapping[str, Column]) -> None:
        self.model, self.space, self.goal, self.rows = model, space, goal, rows
        self.constraints = goal.constraints(model)
        self.known = self._features(rows)
        # The rows seed the draws, so that each round of experiments has new candidates.
        self.rng = np.random.default_rng(len(self.known))
        some = self.rng.permutation(len(self.known))[:_MOST_ROWS]
        columns = {name: column[some] for name, column in rows.items()}
        self.tried = space.nearest(columns)
        self.samples = self._rounded(space.sample(_SAMPLES, self.rng))

        names = output_names(model)
        named = {aim.column for aim in goal.aims} | {c.column for c in self.constraints}
        wanted = [name for name in names if name in named] or names[:_MOST_OUTPUTS]
        predicted = model.values(columns)
        actual = model.members[0].encoder.actual(columns) if len(some) else predicted
        deviations = model.values(space.columns(self.samples)).std(axis=0)
        self.surrogates = {
            name: Surrogate(self.known[some], actual[:, k], predicted[:, k], deviations[k] or 1.0)
            for k, name in enumerate(names)
            if name in wanted
        }

    def _features(self, columns: Mapping[str, Column]) -> FloatArray:
        """(rows, features): each number as a share of its range, and each word one-hot."""
        blocks = []
        for variable in self.space.variables:
            column = columns[variable.name]
            if holds_words(column):
                words = known_words(self.model, variable.name).tolist()
                places = word_indices(words, column)
                blocks.append((places[:, None] == np.arange(len(words))) * np.sqrt(0.5))
                continue
            own = (variable.low, variable.high) if variable.levels is None else variable.levels
            ends = np.r_[training_range(self.model, variable.name), own]
            blocks.append(np.nan_to_num((column - ends.min()) / (np.ptp(ends) or 1), nan=0.5))
        return np.column_stack(blocks)

    def _rounded(self, points: FloatArray) -> FloatArray:
        """To values that can be set: a hundred to a thousand steps in each range."""
        space = self.space
        digits = np.ceil(2 - np.log10(space.width)).astype(int)
        rounded = np.column_stack([own.round(n) for own, n in zip(points.T, digits, strict=True)])
        at_end = (points <= space.low) | (points >= space.high)
        return space.snap(np.where(at_end | space.whole, points, rounded))

    def _beliefs(self, points: FloatArray) -> dict[str, Belief]:
        columns = self.space.columns(points)
        features, values = self._features(columns), self.model.values(columns)
        outputs = dict(zip(output_names(self.model), values.T, strict=True))
        return {name: own.at(features, outputs[name]) for name, own in self.surrogates.items()}

    def _log_chance(self, beliefs: dict[str, Belief], count: int) -> FloatArray:
        """That a candidate meets every constraint."""
        total = np.zeros(count)
        for name, low, high in self.constraints:
            belief = beliefs[name]
            allowed = _HELD_WITHIN * belief.scale * (low == high)
            total += np.minimum(
                special.log_ndtr((belief.mean - low + allowed) / belief.deviation),
                special.log_ndtr((high + allowed - belief.mean) / belief.deviation),
            )
        return total

    def _worth(
        self, points: FloatArray, beliefs: dict[str, Belief], done: BoolArray, weights: FloatArray
    ) -> FloatArray:
        """The logarithm of what each candidate may gain, times its chance of being feasible."""
        chance = self._log_chance(beliefs, len(points))
        unknown = sum(
            ((b.deviation / b.scale) ** 2 for b in beliefs.values()), np.zeros(len(points))
        )
        if not self.goal.aims:
            return np.log(unknown) + chance
        mean, variance = np.zeros(len(points)), np.full(len(points), 1e-12)
        for (name, sign), weight in zip(self.goal.aims, weights, strict=True):
            if belief := beliefs.get(name):
                mean += weight * sign * belief.mean / belief.scale
                variance += (weight * belief.deviation / belief.scale) ** 2
            else:
                k = self.model.input_names.index(name)
                mean += weight * sign * points[:, k] / (self.space.width[k] / np.sqrt(12))
        feasible = done & (chance > np.log(0.5))
        best = mean[feasible].max() if feasible.any() else mean.min()
        z = (mean - best) / np.sqrt(variance)
        gain = np.sqrt(variance) * (z * special.ndtr(z) + np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi))
        # Where nothing more can be gained, what is unknown decides.
        return np.log(np.maximum(gain, 0) + 1e-9 * unknown + 1e-300) + chance

    def _weights(self, count: int) -> FloatArray:
        """(experiments, aims): each experiment seeks another part of the trade-off."""
        aims = len(self.goal.aims)
        if aims == 2:
            first = (np.arange(count)[::-1] + self.rng.uniform()) / count
            return np.column_stack([first, 1 - first])
        return self.rng.dirichlet(np.ones(aims), count)

    def _candidates(self, weights: FloatArray) -> FloatArray:
        """The measured rows, moved into the space, then random points and ever closer ones."""
        space, points = self.space, np.vstack([self.tried, self.samples])
        for distance in _DISTANCES if self.goal.aims else ():
            beliefs, done = self._beliefs(points), np.arange(len(points)) < len(self.tried)
            worths = [self._worth(points, beliefs, done, own) for own in np.unique(weights, axis=0)]
            leading = np.argsort(-np.array(worths), kind="stable")[:, :_PROMISING]
            centres = points[self.rng.choice(leading.ravel(), _NEARBY)]
            steps = distance * space.width * self.rng.normal(size=centres.shape)
            points = np.vstack([points, self._rounded(centres + steps)])
        return points

    def choose(self, count: int) -> FloatArray:
        """One at a time, each as if the earlier ones had given what is expected of them."""
        weights = self._weights(count)
        points = self._candidates(weights)
        beliefs, done = self._beliefs(points), np.arange(len(points)) < len(self.tried)
        features = self._features(self.space.columns(points))
        gaps = spatial.KDTree(self.known).query(features, p=np.inf, distance_upper_bound=_APART[0])[
            0
        ]
        chosen = []
        for own in weights:
            new = next((gaps >= least for least in _APART if (gaps >= least).any()), None)
            if new is None:
                break
            worth = self._worth(points, beliefs, done, own)
            chosen.append(k := int(np.flatnonzero(new)[worth[new].argmax()]))
            done[k] = True
            gaps = np.minimum(gaps, np.abs(features - features[k]).max(axis=1))
            for belief in beliefs.values():
                belief.expect(k)
        return points[chosen]
