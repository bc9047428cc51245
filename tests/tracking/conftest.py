import uuid

import pytest

from workbench.tracking.store import open_store


@pytest.fixture
def sqlite_uri(folder):
    return str(folder / "mlflow.db")


@pytest.fixture(params=["sqlite", "postgres", "http"])
def uri(request, folder):
    return request.getfixturevalue(f"{request.param}_uri")


@pytest.fixture
def study():
    """A name of its own, since tests share the servers."""
    return f"臭氧 'a%' {uuid.uuid4().hex}"


@pytest.fixture
def store(uri, study):
    with open_store(uri, create=True) as store:
        store.open_study(study, {})
        yield store
