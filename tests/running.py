"""The `workbench` command, run in this process or in one of its own, with the same result."""

import io
import subprocess
import sys
import warnings
from contextlib import chdir, redirect_stderr, redirect_stdout

from workbench.cli.main import run_command

_HIDDEN_BY_PYTHON = (DeprecationWarning, PendingDeprecationWarning, ImportWarning, ResourceWarning)


def in_own_process(arguments, **options):
    command = [sys.executable, "-m", "workbench", *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=600, **options)


def in_this_process(arguments, cwd="."):
    """Warnings reach standard error as they would for a user, and not pytest's summary."""
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    with chdir(cwd), redirect_stdout(out), redirect_stderr(err), warnings.catch_warnings():
        warnings.resetwarnings()
        for category in _HIDDEN_BY_PYTHON:
            warnings.simplefilter("ignore", category)
        warnings.showwarning = lambda *warning: err.write(warnings.formatwarning(*warning[:4]))
        try:
            status = run_command(arguments)
        except SystemExit as ending:
            status = ending.code or 0
    for stream in (out, err):
        stream.seek(0)
    return subprocess.CompletedProcess(arguments, status, out.read(), err.read())
