import pytest

from workbench.plugins import registry


@pytest.fixture(autouse=True)
def no_plugins(monkeypatch):
    """Each test starts as a new session would, and leaves nothing behind."""
    monkeypatch.setattr(registry, "_known", registry._Known())
