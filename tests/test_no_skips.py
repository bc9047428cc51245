import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.parametrize(("body", "status"), [("pass", 0), ("pytest.skip()", 1)])
def test_a_skipped_test_fails_the_run(folder, monkeypatch, body, status):
    (folder / "test_it.py").write_text(f"import pytest\ndef test_it(): {body}")
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setenv("PYTEST_ADDOPTS", "-p tests.no_skips")
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1]))
    assert subprocess.run([sys.executable, "-m", "pytest"]).returncode == status
