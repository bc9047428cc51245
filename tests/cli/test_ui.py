"""`workbench ui` in a real browser, on a real sweep whose folder has been moved."""

import io
import os
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager, suppress
from types import SimpleNamespace
from urllib.parse import urlsplit

import numpy as np
import pandas as pd
import pytest

from tests.browser import chromium, visit
from tests.servers import answers, wait_until
from workbench.report.blocks import Report
from workbench.report.write import write_files
from workbench.run import names
from workbench.tracking.address import UI_PORT
from workbench.tracking.store import open_store

STUDY = "<script>alert(1)</script> 臭氧"
PATIENCE_MS = 120_000
# Stands in for `python -m workbench`, and records each connection that the process attempts.
WATCHED = """
import sys
from workbench.cli.main import main

def watch(event, details):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.sendto"):
        with open("contacted", "a") as log:
            print(event, details, file=log)

sys.addaudithook(watch)
sys.exit(main())
"""


@contextmanager
def running_ui(folder, *arguments, **options):
    command = [sys.executable, "-c", WATCHED, "ui", *arguments]
    with (folder / "notices").open("w") as notices:
        process = subprocess.Popen(
            command, cwd=folder, stdout=subprocess.PIPE, stderr=notices, text=True, **options
        )
    with process:
        try:
            address = process.stdout.readline().strip()
            notices = (folder / "notices").read_text()
            assert address, notices
            links = dict(line.split(": ") for line in notices.splitlines() if ": http" in line)
            port = urlsplit(address).port
            yield SimpleNamespace(
                process=process, address=address, port=port, notices=notices, links=links
            )
        finally:
            process.kill()


@pytest.fixture(scope="module")
def moved(workbench, tmp_path_factory):
    first = tmp_path_factory.mktemp("ui") / "first"
    first.mkdir()
    workbench("run", "study=earlier", "stop.epochs=2", cwd=first)
    sweep = ("network.hidden=3,8", "seed=range(4)", "stop.epochs=60", "workers=1")
    workbench("sweep", f"study='{STUDY}'", *sweep, "--no-report", cwd=first)
    page = write_files(Report(STUDY, "", ["Too few seeds to tell."], []), first / "reports")
    with open_store(str(first)) as store:
        store.save_report(STUDY, "Too few seeds to tell.", page.parent)
    return first.rename(first.with_name("臭氧 50% #2"))


@pytest.fixture(scope="module")
def ui(moved):
    with running_ui(moved, "--no-browser", "--port", "0") as running:
        yield running


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def show(browser, ui, moved):
    """Opens an address. Afterwards, neither page nor server may have contacted anything else."""
    visits = []
    with ExitStack() as stack:

        def show(address):
            visits.append(stack.enter_context(visit(browser, address, width=1900)))
            visits[-1].page.set_default_timeout(PATIENCE_MS)
            return visits[-1].page

        yield show
    hosts = {urlsplit(request).netloc for seen in visits for request in seen.requests}
    assert hosts == {f"127.0.0.1:{ui.port}"}
    assert not (moved / "contacted").exists(), (moved / "contacted").read_text()


def test_the_address_shows_the_latest_study_by_validation_error(ui, show, moved):
    with open_store(str(moved)) as store:
        expected = store.runs(STUDY).sort_values("final/val_mse")["final/val_mse"].tolist()
    page = show(ui.address)
    page.get_by_text("8 matching runs").wait_for()
    cells = page.locator('[role=gridcell][col-id*="final/val_mse"]')
    cells.nth(7).wait_for()
    top_down = sorted(cells.all(), key=lambda cell: cell.bounding_box()["y"])
    assert [float(cell.inner_text()) for cell in top_down] == expected
    assert STUDY in page.inner_text("body")
    assert page.get_by_role("columnheader", name="network.hidden").first.is_visible()


def test_curves_are_group_means_of_runs_of_unequal_length(ui, show, moved):
    with open_store(str(moved)) as store:
        runs = store.runs(STUDY)
        files = store.artifacts(runs["run_id"], names.HISTORY_FILE)
        histories = [pd.read_csv(io.BytesIO(file))["mse/train"] for file in files]
    assert len({len(history) for history in histories}) > 2
    held = pd.concat(histories, axis=1, ignore_index=True)
    means = held.T.groupby(runs[names.LABEL]).mean()

    page = show(ui.links["Curves"])
    drawn = page.wait_for_function(
        """() => {
            const plot = document.querySelector('.js-plotly-plot');
            const lines = plot?.data?.filter(trace => !trace.fill && trace.x?.length > 1);
            return lines?.length && {
                scale: plot.layout.yaxis.type,
                lines: lines.map(line => [line.uuid, line.x, line.y]),
            };
        }"""
    ).json_value()
    assert drawn["scale"] == "log"
    lines = {group.removeprefix("param.config."): (x, y) for group, x, y in drawn["lines"]}
    assert lines.keys() == set(means.index)
    for label, (epochs, errors) in lines.items():
        assert (epochs[0], epochs[-1]) == (0, means.loc[label].last_valid_index())
        # Later on, each run also logs a kept and a last epoch of its own.
        np.testing.assert_allclose(errors[:6], means.loc[label, epochs[:6]], rtol=1e-6)


def test_the_report_opens_inside_the_ui(ui, show):
    page = show(ui.links["Report"])
    assert STUDY in page.frame_locator("iframe").locator("h1").inner_text()


def test_a_busy_port_that_was_asked_for_is_refused(workbench, ui, moved):
    refusal = workbench("ui", "--no-browser", "--port", ui.port, cwd=moved, status=2)
    assert f"Port {ui.port} cannot be used" in refusal.stderr


@pytest.mark.parametrize(
    ("arguments", "cause"), [(["erlier"], "Did you mean earlier?"), (["--port", "70000"], "65535")]
)
def test_bad_input_starts_no_server(workbench, moved, arguments, cause):
    assert cause in workbench("ui", "--no-browser", *arguments, cwd=moved, status=2).stderr


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_it_finds_a_free_port_opens_a_browser_and_stops_on_a_signal(moved, folder, stop):
    opener = folder / "fake-browser"
    opener.write_text('#!/bin/sh\necho "$1" > opening && mv opening opened\n')
    opener.chmod(0o755)
    environment = os.environ | {"BROWSER": opener.name, "PATH": f"{folder}:{os.defpath}"}
    with ExitStack() as stack:
        with suppress(OSError):  # already busy is just as good
            stack.enter_context(socket.create_server(("127.0.0.1", UI_PORT)))
        ui = stack.enter_context(running_ui(folder, f"tracking.uri={moved}", env=environment))
        assert answers(ui.port)
        wait_until((folder / "opened").exists)
        assert (folder / "opened").read_text().strip() == ui.address
        ui.process.send_signal(stop)
        assert ui.process.wait(60) == 130
    assert (ui.port == UI_PORT) != (f"the UI takes {ui.port}" in ui.notices)
    assert not answers(ui.port)
    assert "Traceback" not in (folder / "notices").read_text()
