"""Finds the point of least cost that keeps to its constraints, in a space of mixed inputs.

Differential evolution looks over the whole space. SLSQP then refines its answer and several other
starts, in turn with changes to one word or whole number at a time.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import optimize

from workbench.arrays import BoolArray, FloatArray
from workbench.decide.space import Space

# From (points, inputs) to their costs (points,) and slacks (points, constraints), all of order 1.
# A constraint is met where its slack is 0 or more.
Problem = Callable[[FloatArray], tuple[FloatArray, FloatArray]]

_POPULATION = 60
_INFEASIBLE = 1e6  # above any cost
_APART = 0.25  # of a range, between starts
_STEP = 1e-6  # of a range, for finite differences
_MARGIN = 1e-6  # SLSQP ends on either side of a constraint, so it is given a stricter one
_ITERATIONS = 40
_MOST_MOVES = 60
_MOST_LEVELS = 400  # tried in one move


class Effort(NamedTuple):
    generations: int
    starts: int


THOROUGH = Effort(generations=60, starts=6)
QUICK = Effort(generations=0, starts=2)


def _merit(cost: FloatArray, slack: FloatArray) -> FloatArray:
    """Lower is better: feasible points by their cost, then the others by how far they miss."""
    missed = np.maximum(-slack, 0).sum(axis=1)
    merit = np.where(missed == 0, np.minimum(cost, _INFEASIBLE), _INFEASIBLE * (1 + missed))
    return np.nan_to_num(merit, nan=1e100, posinf=1e100, neginf=1e100)


def search(
    problem: Problem,
    space: Space,
    pool: FloatArray,
    scores: tuple[FloatArray, FloatArray],
    effort: Effort,
) -> FloatArray:
    """The best point found. `scores` is `problem(pool)`, which callers can often reuse."""
    order = np.argsort(_merit(*scores), kind="stable")
    pool, costs = pool[order], scores[0][order]
    if not space.free.any():
        return pool[0]
    starts = _apart(space, pool, effort.starts)
    if effort.generations:
        starts.append(_evolve(problem, space, pool, effort.generations))
    best = _best(problem, [_refine(problem, space, start) for start in starts])
    if scores[1].size and effort.generations:
        # The pool may miss a small feasible region, but the cheaper points that nearly meet the
        # constraints lie beside it.
        cheaper = _apart(space, pool[costs < problem(best[None])[0][0]], effort.starts // 2)
        best = _best(problem, [best, *(_refine(problem, space, start) for start in cheaper)])
    if scores[1].size and len(moves := _moves(space, best)):
        # Another word or whole number may pay only once the other inputs have followed it.
        cost, slack = problem(moves)
        promising = np.argsort(cost - slack.min(axis=1), kind="stable")[: effort.starts]
        smooth = space.ranged & ~space.whole
        best = _best(
            problem, [best, *(_slsqp(problem, space, m, smooth) for m in moves[promising])]
        )
    return best


def _best(problem: Problem, points: list[FloatArray]) -> FloatArray:
    return points[_merit(*problem(np.array(points))).argmin()]


def _apart(space: Space, ranked: FloatArray, count: int) -> list[FloatArray]:
    """The best points that are not near a better one."""
    near = np.where(space.ranged, _APART * space.width, 0.5)
    starts: list[FloatArray] = []
    while len(ranked) and len(starts) < count:
        starts.append(ranked[0])
        ranked = ranked[(np.abs(ranked - ranked[0]) > near).any(axis=1)]
    return starts


def _evolve(problem: Problem, space: Space, ranked: FloatArray, generations: int) -> FloatArray:
    def whole(free: FloatArray) -> FloatArray:
        points = np.tile(space.low, (len(free), 1))
        points[:, space.free] = free
        return space.snap(points)

    found = optimize.differential_evolution(
        lambda free: _merit(*problem(whole(free.T))),
        np.column_stack([space.low, space.high])[space.free],
        strategy="randtobest1bin",
        init=ranked[:_POPULATION, space.free],
        integrality=space.whole[space.free],
        maxiter=generations,
        tol=0,
        atol=1e-5,
        polish=False,
        vectorized=True,
        updating="deferred",
        rng=0,
    )
    return whole(found.x[None])[0]


def _refine(problem: Problem, space: Space, point: FloatArray) -> FloatArray:
    if (space.ranged & space.whole).any():
        rounded = space.snap(_slsqp(problem, space, point, space.ranged))
        settled = _slsqp(problem, space, rounded, space.ranged & ~space.whole)
        point = _best(problem, [point, settled])
    for _ in range(_MOST_MOVES):
        point = _slsqp(problem, space, point, space.ranged & ~space.whole)
        settled = point
        for _ in range(_MOST_MOVES):
            point, before = _best(problem, [point, *_moves(space, point)]), point
            if point is before:
                break
        if point is settled:
            break
    return point


def _moves(space: Space, point: FloatArray) -> FloatArray:
    """The points that differ in one word or whole number."""
    moves = [np.empty((0, len(point)))]
    for k in np.flatnonzero(space.free & space.whole):
        count = int(min(space.width[k] + 1, _MOST_LEVELS))
        values = np.r_[np.linspace(space.low[k], space.high[k], count), point[k] - 1, point[k] + 1]
        values = np.setdiff1d(values.round().clip(space.low[k], space.high[k]), point[k])
        moves.append(np.tile(point, (len(values), 1)))
        moves[-1][:, k] = values
    return np.concatenate(moves)


def _slsqp(problem: Problem, space: Space, start: FloatArray, moving: BoolArray) -> FloatArray:
    """The best point that SLSQP visits, since at a kink it may end at a worse one."""
    if not moving.any():
        return start
    low, high, width = space.low[moving], space.high[moving], space.width[moving]
    visited = [(_merit(*problem(start[None]))[0], start)]

    @lru_cache(maxsize=1)
    def around(shares: tuple[float, ...]) -> tuple[FloatArray, FloatArray]:
        """The cost and then the slacks, and their slopes, from one call of the model."""
        at = np.clip(np.nan_to_num(shares), 0, 1)
        steps = np.where(at > 0.5, -_STEP, _STEP)
        trials = np.vstack([at, at + np.diag(steps)])
        points = np.tile(start, (len(trials), 1))
        ends = [trials < _STEP / 1000, trials > 1 - _STEP / 1000]
        points[:, moving] = np.select(ends, [low, high], low + trials * width)
        cost, slack = problem(points)
        visited.append((_merit(cost, slack)[0], points[0]))
        values = np.column_stack([cost, slack - _MARGIN])
        return values[0], (values[1:] - values[0]).T / steps

    optimize.minimize(
        lambda shares: around(tuple(shares))[0][0],
        (start[moving] - low) / width,
        jac=lambda shares: around(tuple(shares))[1][0].copy(),
        method="SLSQP",
        bounds=[(0, 1)] * len(low),
        constraints={
            "type": "ineq",
            "fun": lambda shares: around(tuple(shares))[0][1:],
            "jac": lambda shares: around(tuple(shares))[1][1:],
        },
        options={"maxiter": _ITERATIONS, "ftol": _MARGIN / 10},
    )
    return min(visited, key=lambda visit: visit[0])[1]
