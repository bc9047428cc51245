import gc
import os

import pytest
from hypothesis import settings

from tests.running import in_own_process, in_this_process

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
os.environ.pop("MLFLOW_TRACKING_URI", None)
# Otherwise each of the many subprocesses would compile the sources again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
# The tests are already spread over the cores. One that needs several workers asks for them.
os.environ["LOKY_MAX_CPU_COUNT"] = "1"
os.environ.update({f"{library}_NUM_THREADS": "1" for library in ("OPENBLAS", "OMP", "MKL")})
gc.set_threshold(200_000)  # as the command does
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty working directory."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture(scope="session")
def workbench():
    """Runs a command and checks its exit status.

    It gets a process of its own with `process=True`, or with an option of `subprocess.run` other
    than `cwd`. That costs a second or two, and is for what depends on a fresh interpreter.
    """

    def run(*arguments, status=0, process=False, **options):
        start = in_own_process if process or options.keys() - {"cwd"} else in_this_process
        done = start(list(map(str, arguments)), **options)
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr
        return done

    return run
