"""Splits a pass over the rows between threads.

An epoch can be shorter than it takes to wake a thread, so helpers poll for work, and nap only
when none comes. Each share has its own sums, added in a fixed order: which thread did a share never
changes the result.
"""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np

from workbench.arrays import IntArray
from workbench.engine.native.compiler import kernel, kernel_address
from workbench.engine.native.structs import CACHE_LINE, Struct, address_of
from workbench.engine.native.system import (
    atomic_add,
    atomic_read,
    atomic_swap,
    call,
    clock,
    yield_processor,
)

# Positions in `signals`. From _OFFERED on there is one for each share.
_DISMISSED, _FINISHED, _OFFERED = 0, CACHE_LINE, 2 * CACHE_LINE
_POLL_SECONDS, _NAP_SECONDS = 2e-3, 2e-4


class Task(Struct):
    function: int  # the address of a kernel of (work, network, share)
    work: Struct
    network: int  # only an address, since the network may own the task


class Crew(Struct):
    size: int
    task: Task
    signals: IntArray


def make_task(function: Callable[..., int], work: Struct, network: Struct) -> Task:
    return Task(function=kernel_address(function), work=work, network=address_of(network))


def make_crew(size: int) -> Crew:
    return Crew(size=size, signals=np.zeros(_OFFERED + size, np.int64))


@kernel
def _take(crew: Crew, share: int) -> bool:
    """Does a share, unless it is not on offer or another thread has it."""
    offer = _OFFERED + share
    if not (atomic_read(crew.signals, offer) and atomic_swap(crew.signals, offer, 0)):
        return False
    call(crew.task.function, crew.task.work, crew.task.network, share)
    atomic_add(crew.signals, _FINISHED, 1)
    return True


@kernel
def share_out(crew: Crew, task: Task) -> None:
    """Returns when every share is done. Shares that no helper has begun are done here."""
    if crew.size == 1:
        call(task.function, task.work, task.network, 0)
        return
    crew.task = task
    atomic_swap(crew.signals, _FINISHED, 0)
    for share in range(1, crew.size):
        atomic_swap(crew.signals, _OFFERED + share, 1)
    call(task.function, task.work, task.network, 0)
    for share in range(1, crew.size):
        _take(crew, share)
    while atomic_read(crew.signals, _FINISHED) < crew.size - 1:
        yield_processor()


@kernel
def _work_while_busy(crew: Crew, share: int) -> None:
    last_work = -math.inf
    while not atomic_read(crew.signals, _DISMISSED):
        if _take(crew, share):
            last_work = clock()
        elif clock() > last_work + _POLL_SECONDS:
            return
        yield_processor()


def _help(crew: Crew, share: int) -> None:
    while not crew.signals[_DISMISSED]:
        _work_while_busy(crew, share)
        time.sleep(_NAP_SECONDS)


@contextmanager
def helping(crew: Crew) -> Iterator[None]:
    """Runs the helper threads."""
    helpers = [threading.Thread(target=_help, args=(crew, share)) for share in range(1, crew.size)]
    try:
        for helper in helpers:
            helper.start()
        yield
    finally:
        crew.signals[_DISMISSED] = 1
        for helper in helpers:
            if helper.is_alive():
                helper.join()
