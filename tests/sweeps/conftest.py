import pytest

from tests.studies import numbers
from tests.sweeps.processes import SWEEP


@pytest.fixture(scope="session")
def undisturbed(tmp_path_factory, workbench):
    folder = tmp_path_factory.mktemp("undisturbed")
    workbench(*SWEEP, "workers=1", cwd=folder)
    return numbers("triangle", folder)
