import tracemalloc

import pytest

from tests.engine.problems import exactly, fit, network, surface, trainer
from workbench.engine import memory
from workbench.engine.train import train
from workbench.errors import InputError

TALL = surface(50_000)


@pytest.fixture
def spare(monkeypatch):
    return lambda count: monkeypatch.setattr(memory, "usable_memory", lambda: count)


@pytest.mark.parametrize("name", ["lm", "br", "bfgs"])
def test_a_matrix_too_large_is_refused_with_a_trainer_that_fits(name, spare):
    spare(8 * 10**9)
    with pytest.raises(InputError, match=r"41,001 weights .* needs about \d\d\.\d GB.*trainer=scg"):
        memory.check_memory(trainer(name), (2, 200, 200, 1), TALL)
    memory.check_memory(trainer("scg"), (2, 200, 200, 1), TALL)


def test_few_rows_let_lm_take_many_weights(spare):
    spare(10**9)
    memory.check_memory(trainer("lm"), (2, 200, 200, 1), surface(50))


def test_runs_at_once_add_up(spare):
    spare(8 * 10**9)
    with pytest.raises(InputError, match="workers=3"):
        memory.check_memory(trainer("lm"), (2, 100, 100, 1), TALL, concurrent=16)


def test_threads_never_take_more_than_there_is(spare):
    task = surface(3000)
    start = (task, *network(task, (30, 30)), trainer("lm"), exactly(0), 0)
    assert train(*start, threads=4).threads == 4
    spare(50 * 10**6)
    assert train(*start, threads=4).threads == 2


def test_no_machine_holds_a_million_by_a_million():
    with pytest.raises(InputError, match="No trainer fits"):
        memory.check_memory(trainer("gd"), (2, 10**6, 10**6, 1), TALL)


@pytest.mark.parametrize("name", ["lm", "br", "bfgs", "genetic", "pso", "scg"])
@pytest.mark.parametrize("rows", [300, 5000])
def test_the_estimate_is_near_what_is_allocated(name, rows, spare):
    task = surface(rows)
    fit(task, name, exactly(0))
    tracemalloc.start()
    fit(task, name, exactly(0), hidden=(30, 30))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    spare(int(1.5 * peak))
    memory.check_memory(trainer(name), (2, 30, 30, 1), task)
    spare(int(0.7 * peak))
    with pytest.raises(InputError):
        memory.check_memory(trainer(name), (2, 30, 30, 1), task)
