import gc
import os
import signal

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
# A shell starts a background job deaf to Ctrl-C, which the commands under test would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)
gc.set_threshold(200_000)  # as the command does
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


# The longest go first, so that the workers finish together. On a cold cache, one worker compiles
# every trainer while the other does work that needs none.
FIRST = (
    "engine/test_contract.py",
    "engine/test_cache.py",
    "cli/test_ui.py",
    "test_honesty.py",
    "test_docs.py",
    "report/test_experiments.py",
    "cli/test_honest_answers.py",
    "sweeps/test_faults.py",
    "records/",
    "tracking/",
    "report/",
    "sweeps/",
    "cli/",
)


def pytest_collection_modifyitems(items):
    def place(item):
        fits = (k for k, start in enumerate(FIRST) if item.nodeid.startswith(f"tests/{start}"))
        return next(fits, len(FIRST))

    items.sort(key=place)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty working directory."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def few_candidates(monkeypatch):
    """`fit` tries only its smallest networks. For tests of anything but how well it predicts."""
    from workbench.fit.candidates import Menu

    def candidates(menu, every=Menu.candidates):
        return [candidate for candidate in every(menu) if sum(candidate.hidden) <= 3]

    monkeypatch.setattr(Menu, "candidates", candidates)


@pytest.fixture
def no_figures(monkeypatch):
    """Reports are left without the sections that have figures, which are most of their cost."""
    for sections in ("comparison_sections", "model_sections"):
        monkeypatch.setattr(f"workbench.report.build.{sections}", lambda *_: [])


@pytest.fixture(scope="session")
def server_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("server")


@pytest.fixture(scope="session")
def http_uri(server_folder):
    from tests.servers import mlflow_server

    with mlflow_server(server_folder) as uri:
        yield uri


@pytest.fixture(scope="session")
def postgres_uri():
    from tests.servers import postgres_server

    with postgres_server() as uri:
        yield uri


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
