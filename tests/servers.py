"""Real servers on loopback: `mlflow server` and PostgreSQL."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest

from workbench.tracking.server import CONTAINED
from workbench.tracking.store import open_store

PASSWORD = "s3cret-Word"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def mlflow_server(folder):
    """Yields the address of a server that keeps its database and artifacts in the folder."""
    with open_store(str(folder / "mlflow.db"), create=True) as store:
        database = store.uri
    port = free_port()
    command = [sys.executable, "-m", "mlflow", "server", "--backend-store-uri", database]
    command += ["--host", "127.0.0.1", "--port", str(port), "--workers", "1"]
    with _serving(command, port, folder, env=os.environ | CONTAINED):
        yield f"http://127.0.0.1:{port}"


@contextmanager
def postgres_server():
    """Yields the address of an empty database. Skips the test without PostgreSQL."""
    initdb = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=shutil.which("initdb"))
    if initdb is None:
        pytest.skip("PostgreSQL is not installed, so it was not tested as a store")
    owner = {"user": "postgres"} if os.geteuid() == 0 else {}  # it refuses to run as root
    with tempfile.TemporaryDirectory() as scratch:
        folder, port = Path(scratch), free_port()
        if owner:
            shutil.chown(folder, **owner)
        (folder / "password").write_text(PASSWORD)
        subprocess.run(
            [initdb, "data", "-U", "tester", "--pwfile=password", "--auth=scram-sha-256",
             "--encoding=UTF8", "--no-locale", "--no-sync"],
            cwd=folder, check=True, capture_output=True, **owner,
        )  # fmt: skip
        programs = Path(initdb).parent
        command = [programs / "postgres", "-D", "data", "-h", "127.0.0.1", "-p", str(port)]
        with _serving([*command, "-k", "", "-F"], port, folder, **owner):
            ready = [programs / "pg_isready", "-q", "-h", "127.0.0.1", "-p", str(port)]
            wait_until(lambda: subprocess.run(ready).returncode == 0)
            yield f"postgresql://tester:{PASSWORD}@127.0.0.1:{port}/postgres"


def wait_until(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError("what the test was waiting for did not happen")
        time.sleep(0.05)


def answers(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def _serving(command, port, folder, **options):
    log = folder / "server.log"
    with log.open("w") as output:
        server = psutil.Popen(command, cwd=folder, stdout=output, stderr=output, **options)
    try:
        wait_until(lambda: server.poll() is not None or answers(port))
        assert server.poll() is None, log.read_text()
        yield
    finally:
        family = [*server.children(recursive=True), server] if server.poll() is None else []
        for process in family:
            with suppress(psutil.NoSuchProcess):
                process.terminate()
        for process in psutil.wait_procs(family, timeout=10)[1]:
            process.kill()
