"""Hydra takes sweepers only from this namespace, and every Hydra application imports it."""

from typing import Any

from hydra.plugins.sweeper import Sweeper


class WorkbenchSweeper(Sweeper):
    def __init__(self, params: dict[str, Any] | None = None) -> None:
        self.params = params or {}

    def setup(self, *, hydra_context: Any, task_function: Any, config: Any) -> None:
        self._application = (hydra_context, task_function, config)

    def sweep(self, arguments: list[str]) -> Any:
        from workbench.config.app import sweep

        return sweep(*self._application, self.params)
