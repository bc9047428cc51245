"""With `-p tests.no_skips`, as in CI, a skipped test fails the run."""

import pytest


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if reporter and reporter.stats.get("skipped"):
        reporter.write_line("\nA test was skipped, which fails this run.", red=True)
        session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED
