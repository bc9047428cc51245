"""Each gradient trainer's first steps against a NumPy statement of its rule."""

from itertools import count, pairwise, permutations
from types import SimpleNamespace

import numpy as np
import pytest

from tests.engine.plain_network import Plain, flatten
from tests.engine.problems import blobs, exactly, network, surface, trainer
from workbench.engine.train import train

TASKS = {"regression": surface(30, outputs=2), "classes": blobs(30)}


def descent(f, w, learning_rate, momentum=0.0, adaptive=False):
    v = None
    while True:
        plain = -learning_rate * f.gradient(w)
        v = plain if v is None else momentum * v + (1 - momentum) * plain
        ratio = f.value(w + v) / f.value(w)
        if adaptive and ratio > 1.04:
            learning_rate, v = learning_rate * 0.7, None
        else:
            w = w + v
            learning_rate *= 1.05 if adaptive and ratio < 1 else 1
        yield w


def adaptive_descent(f, w, **settings):
    return descent(f, w, adaptive=True, **settings)


def rprop(f, w, delta_max):
    sizes, last = np.full(len(w), 0.07), 0
    while True:
        g = f.gradient(w)
        sizes = np.minimum(
            sizes * np.select([g * last > 0, g * last < 0], [1.2, 0.5], 1), delta_max
        )
        w, last = w - sizes * np.sign(g), g
        yield w


def online(f, w, learning_rate, momentum, shuffle):
    v, half_sum = 0, 1 if f.activations[-1] == "softmax" else f.t.shape[1] / 2
    while True:
        for row in range(len(f.x)):
            v = momentum * v - learning_rate * half_sum * f.gradient(w, [row])
            w = w + v
        yield w


def adam(f, w, learning_rate, batch_size, rate_decay, batches=None):
    m = v = 0
    for t in count(1):
        g = f.gradient(w, batches[t - 1]) if batches else f.gradient(w)
        m, v = 0.9 * m + 0.1 * g, 0.999 * v + 0.001 * g * g
        w = w - learning_rate * m / (1 - 0.9**t) / (np.sqrt(v / (1 - 0.999**t)) + 1e-8)
        learning_rate *= rate_decay
        yield w


def scg(f, w):
    lam, raised, g, failed = 5e-7, 0, f.gradient(w), False
    d = -g
    while True:
        if not failed:
            sigma = 5e-5 / np.linalg.norm(d)
            delta = d @ (f.gradient(w + sigma * d) - g) / sigma
        delta += (lam - raised) * (d @ d)
        if delta <= 0:
            lam, delta = 2 * (lam - delta / (d @ d)), lam * (d @ d) - delta
        m, square = -d @ g, d @ d
        rho = 2 * delta * (f.value(w) - f.value(w + m / delta * d)) / m**2
        failed = rho < 0
        raised = lam if failed else 0
        if not failed:
            w = w + m / delta * d
            g, g0 = f.gradient(w), g
            d = -g + g @ (g - g0) / m * d
        lam = lam / 4 if rho >= 0.75 else lam + (rho < 0.25) * delta * (1 - rho) / square
        yield w


def damped(f, w, mu, alpha, beta):
    """One LM epoch on β·Σe² + α·wᵀw, or β·(summed cross-entropy) + ½α·wᵀw."""
    terms = 2 * len(f.t) if f.activations[-1] == "softmax" else f.t.size
    a, u = f.normal_equations(w)
    while True:
        new = w - np.linalg.solve(beta * a + (mu + alpha) * np.eye(len(w)), beta * u + alpha * w)
        if beta * terms * (f.value(new) - f.value(w)) + alpha * (new @ new - w @ w) < 0:
            return new, mu / 10
        mu *= 10


def lm(f, w):
    mu = 0.001
    while True:
        w, mu = damped(f, w, mu, 0, 1)
        yield w


def br(f, w, warm_up, interval):
    mu, alpha, beta = 0.005, 0.01, 1
    for epoch in count(1):
        w, mu = damped(f, w, mu, alpha, beta)
        if epoch >= warm_up and (epoch - warm_up) % interval == 0:
            hessian = beta * f.normal_equations(w)[0] + alpha * np.eye(len(w))
            gamma = len(w) - alpha * np.trace(np.linalg.inv(hessian))
            alpha = gamma / (w @ w)
            if f.activations[-1] != "softmax":
                alpha, beta = alpha / 2, (f.t.size - gamma) / (2 * f.t.size * f.value(w))
        yield w


RULES = {
    "gd": (descent, {"learning_rate": 0.1}),
    "gdm": (descent, {"learning_rate": 0.1, "momentum": 0.8}),
    "gda": (adaptive_descent, {"learning_rate": 4.0}),
    "gdx": (adaptive_descent, {"learning_rate": 4.0, "momentum": 0.8}),
    "rprop": (rprop, {"delta_max": 0.1}),
    "online": (online, {"learning_rate": 0.05, "momentum": 0.5, "shuffle": False}),
    "adam": (adam, {"learning_rate": 0.05, "batch_size": 0, "rate_decay": 0.9}),
    "scg": (scg, {}),
    "lm": (lm, {}),
    "br": (br, {"warm_up": 3, "interval": 2}),
}


def path(task, start, name, epochs, **settings):
    spec = trainer(name, **settings)
    return [flatten(train(task, *start, spec, exactly(e), 0).layers) for e in range(epochs + 1)]


@pytest.mark.parametrize("name", RULES)
@pytest.mark.parametrize("kind", TASKS)
@pytest.mark.parametrize("hidden", [(4,), (14,)])
def test_first_steps(name, kind, hidden):
    task, (rule, settings) = TASKS[kind], RULES[name]
    start = network(task, hidden)
    plain = Plain(task, *start)
    ours = path(task, start, name, 2 if name == "online" else 10, **settings)[1:]
    for weights, expected in zip(ours, rule(plain, plain.start, **settings), strict=False):
        np.testing.assert_allclose(weights, expected, rtol=1e-5, atol=1e-6)


def test_adam_visits_each_row_once_in_batches():
    task, settings = surface(4), {"learning_rate": 0.05, "batch_size": 3, "rate_decay": 1.0}
    start = network(task, (2,))
    plain, ours = Plain(task, *start), path(task, start, "adam", 1, **settings)[1]
    ends = []
    for *first, last in permutations(range(4)):
        steps = adam(plain, plain.start, **settings, batches=[first, [last]])
        ends.append([next(steps), next(steps)][1])
    assert np.abs(ends - ours).max(axis=1).min() < 1e-12


def cgf(memory, d, s, g, y):
    return -g + g @ g / ((g - y) @ (g - y)) * d


def cgp(memory, d, s, g, y):
    return -g + g @ y / ((g - y) @ (g - y)) * d


def cgb(memory, d, s, g, y):
    two_terms = -g + g @ y / (d @ y) * d
    if not memory or abs((g - y) @ g) >= 0.2 * g @ g:
        memory.update(d=d, y=y)
        return two_terms
    return two_terms + g @ memory["y"] / (memory["d"] @ memory["y"]) * memory["d"]


def bfgs(memory, d, s, g, y):
    left = np.eye(len(g)) - np.outer(s, y) / (s @ y)
    memory["h"] = left @ memory.get("h", np.eye(len(g))) @ left.T + np.outer(s, s) / (s @ y)
    return -memory["h"] @ g


def oss(memory, d, s, g, y):
    return bfgs({}, d, s, g, y)


@pytest.mark.parametrize(
    ("rule", "c2"), [(cgf, 0.1), (cgp, 0.1), (cgb, 0.1), (bfgs, 0.9), (oss, 0.9)]
)
@pytest.mark.parametrize("kind", TASKS)
def test_line_search_steps_follow_the_rule_and_meet_the_wolfe_conditions(rule, c2, kind):
    task = TASKS[kind]
    start = network(task, (4,))
    f = Plain(task, *start)
    d, memory = -f.gradient(f.start), {}
    for old, new in pairwise(path(task, start, rule.__name__, 12)):
        s, g0, g = new - old, f.gradient(old), f.gradient(new)
        np.testing.assert_allclose(s / np.linalg.norm(s), d / np.linalg.norm(d), atol=1e-7)
        assert f.value(new) <= f.value(old) + 1e-4 * g0 @ s
        assert abs(g @ s) <= c2 * abs(g0 @ s)
        d = rule(memory, d, s, g, g - g0)
        if d @ g >= 0:
            d, memory = -g, {}


def split_mix(state):
    """The published generator behind the engine's draws."""
    while True:
        bits = state = (state + 0x9E3779B97F4A7C15) % 2**64
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
            bits = (bits ^ bits >> shift) * factor % 2**64
        yield (bits >> 11) / 2**53


@pytest.mark.parametrize("kind", TASKS)
def test_the_swarm_follows_its_rule(kind):
    task = TASKS[kind]
    start = network(task, (3,))
    f, draws = Plain(task, *start), split_mix(0)
    best, n = f.start, len(f.start)
    x, v, own = np.tile(best, (6, 1)), np.zeros((6, n)), {}
    for epoch in range(15):
        for k in range(6):
            r1, r2 = np.fromiter(draws, float, 2 * n).reshape(n, 2).T
            if epoch:
                pull = 1.2 * r1 * (own[k] - x[k]) + 1.7 * r2 * (best - x[k])
                v[k] = np.clip(0.6 * v[k] + pull, -0.3, 0.3)
                x[k] += v[k]
            else:
                x[k] += 0.4 * np.sqrt(-2 * np.log(1 - r1)) * np.cos(2 * np.pi * r2)
            own[k] = min(own.get(k, x[k]), x[k], key=f.value).copy()
            best = min(best, own[k], key=f.value)
    settings = {"inertia": 0.6, "cognitive": 1.2, "social": 1.7, "max_speed": 0.3, "spread": 0.4}
    ours = train(task, *start, trainer("pso", particles=6, **settings), exactly(15), 0)
    assert f.value(best) < f.value(f.start)
    np.testing.assert_allclose(flatten(ours.layers), best, atol=1e-12)


@pytest.mark.parametrize("inputs", [1, 7, 8, 11])
def test_input_decay_is_the_group_lasso_on_the_first_layer(inputs):
    task = surface(40, inputs)
    start = network(task, (3,))
    plain = Plain(task, *start)

    def gradient(w):
        first = w[: 3 * (inputs + 1)].reshape(3, -1) * (np.arange(inputs + 1) < inputs)
        pull = first / np.sqrt((first**2).sum(axis=0) + 1e-8)
        return plain.gradient(w) + 0.05 * np.append(pull, np.zeros(4))

    settings = {"learning_rate": 0.05, "batch_size": 0, "rate_decay": 0.9}
    ours = path(task, start, "adam", 10, input_decay=0.05, **settings)[1:]
    expected = adam(SimpleNamespace(gradient=gradient), plain.start, **settings)
    for weights, own in zip(ours, expected, strict=False):
        np.testing.assert_allclose(weights, own, rtol=1e-5, atol=1e-6)
