"""Pickles a plug-in's code by value, so that a worker needs neither the file nor the notebook."""

import io
import marshal
import pickle
import sys
from collections.abc import Collection
from contextlib import ExitStack
from functools import lru_cache
from types import CodeType
from typing import Any, NamedTuple

import cloudpickle


class Parcel(NamedTuple):
    content: bytes
    python: tuple[int, int]


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, CodeType):  # cloudpickle drops the file's name, which errors need
            return marshal.loads, (marshal.dumps(value),)
        return super().reducer_override(value)


def packed(code: Any, own_modules: Collection[str]) -> Parcel:
    names = (sys.modules.keys() & own_modules) - cloudpickle.list_registry_pickle_by_value()
    with ExitStack() as by_value:
        for name in names:
            cloudpickle.register_pickle_by_value(sys.modules[name])
            by_value.callback(cloudpickle.unregister_pickle_by_value, sys.modules[name])
        _Pickler(file := io.BytesIO()).dump(code)
    return Parcel(file.getvalue(), sys.version_info[:2])


@lru_cache(maxsize=32)
def unpacked(parcel: Parcel) -> Any:
    """Once in each worker, so that a compiled trainer is compiled once."""
    if parcel.python != sys.version_info[:2]:  # whose bytecode would crash it
        raise RuntimeError("a worker needs Python {}.{} to run it".format(*parcel.python))
    return pickle.loads(parcel.content)
