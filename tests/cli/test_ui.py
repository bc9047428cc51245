"""`workbench ui` in a real browser, on full studies in a store whose folder has been moved."""

import json
import os
import re
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
from contextlib import ExitStack, chdir, closing, contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit
from urllib.request import Request, urlopen

import pytest
from playwright.sync_api import Error, expect

from tests.browser import chromium, visit
from tests.servers import answers, wait_until
from tests.studies import write_table
from tests.tracking.test_read_only import AS_A_USER, lock
from workbench.analysis.study import Study
from workbench.cli import fit, sweep
from workbench.run import names
from workbench.tracking.address import UI_PORT
from workbench.tracking.store import open_store

STUDY = "<script>alert(1)</script> 臭氧"
PATIENCE_MS = 60_000
SWEEPS = {
    "folds": "data=ozone split=kfold split.fold=range(5) network.hidden=2,6 seed=range(3)",
    "classes": "data=iris network.hidden=2,6 seed=range(4) stop.epochs=30",
    "targets": "data.path=t.csv data.target=a,y network.hidden=2,5 seed=range(3) stop.epochs=30",
    "wild": "trainer=gd trainer.learning_rate=0.05,3 stop.restore=last split=none stop.epochs=40",
}
CELLS = """() => {
    const rows = [];
    for (const cell of document.querySelectorAll('[role=row][row-index] [role=gridcell]')) {
        const column = cell.getAttribute('col-id').replace(/.*`(.*)`/, '$1');
        const text = (cell.querySelector('a') ?? cell).innerText.trim();
        (rows[cell.parentNode.getAttribute('row-index')] ??= {})[column] = text;
    }
    return rows;
}"""
LINES = """count => {
    const plot = document.querySelector('.js-plotly-plot');
    const lines = new Map(plot?.data?.map(line => [line.name + line.metricKey, line]));
    return lines.size === count && {
        scales: [plot.layout.xaxis.type, plot.layout.yaxis.type],
        top: 10 ** plot._fullLayout.yaxis.range[1],
        lines: [...lines.values()].map(line => [line.name, line.metricKey, line.x, line.y]),
    };
}"""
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
def running_ui(folder, *arguments, prefix=(), **options):
    command = [*prefix, sys.executable, "-c", WATCHED, "ui", *arguments]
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


def train(study, settings, *more):
    assert sweep.main([f"study='{study}'", *settings.split(), "workers=1", *more]) == 0


@pytest.fixture(scope="module")
def moved(tmp_path_factory):
    """Only the last study has a report, so the others get their views from `workbench ui`."""
    first = tmp_path_factory.mktemp("ui") / "first"
    first.mkdir()
    with chdir(first):
        write_table("t.csv", rows=120)
        for study, settings in SWEEPS.items():
            train(study, settings, "--no-report")
        assert (
            fit.main(["ozone", "study=fitted", "fit.effort=0.1", "workers=1", "--no-report"]) == 0
        )
        grid = "network.hidden=4,10,4-4 trainer=lm,br seed=range(30)"
        train(STUDY, f"data.path=t.csv stop.epochs=100 {grid}")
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
            visits.append(stack.enter_context(visit(browser, address, width=1700, height=1000)))
            visits[-1].page.set_default_timeout(PATIENCE_MS)
            expect.set_options(timeout=PATIENCE_MS)
            return visits[-1].page

        yield show
    hosts = {urlsplit(request).netloc for seen in visits for request in seen.requests}
    assert hosts == {f"127.0.0.1:{ui.port}"}
    assert not (moved / "contacted").exists(), (moved / "contacted").read_text()


def findings_of(folder, study):
    with open_store(str(folder)) as store:
        name = names.findings_file(Study(study, store).conclusion.id)
        return json.loads(store.shared_file(study, name))


def open_from_list(page, study):
    page.evaluate("location.hash = '#/experiments'")
    page.get_by_role("link", name=study, exact=True).click()


def choose_view(page, current, wanted):
    page.get_by_role("button", name=current).first.click()
    page.get_by_role("menu").get_by_text(wanted, exact=True).click()


def keep_picture(page, name):
    """To look at the views, set WORKBENCH_SCREENSHOTS to a folder."""
    if folder := os.environ.get("WORKBENCH_SCREENSHOTS"):
        page.screenshot(path=Path(folder, f"{name}.png"))


def rounded(value):
    return pytest.approx(value, rel=5e-3)


def eventually(check):
    """The page draws itself piece by piece, so a check is repeated until it holds."""

    def repeat(page, *arguments, **options):
        for _ in range(PATIENCE_MS // 200):
            with suppress(AssertionError, LookupError, TypeError, ValueError, Error):
                return check(page, *arguments, **options)
            page.wait_for_timeout(200)
        return check(page, *arguments, **options)

    return repeat


@eventually
def check_leaderboard(page, findings, ranking=0, loss="mse"):
    entries = findings["rankings"][ranking]["entries"]
    rows = page.evaluate(CELLS)
    assert f"{len(entries)} matching runs" in page.inner_text("body")
    assert len(rows) >= min(len(entries), 15)
    for rank, (row, entry) in enumerate(zip(rows, entries, strict=False), 1):
        assert (row["Run Name"], row["rank"]) == (entry["label"], str(rank))
        assert row["standing"] == entry["standing"]
        errors = entry["errors"]
        assert {part: float(row[f"{part} {loss}"]) for part in errors} == rounded(errors)
        held_out = "test" if "test" in errors else "val"
        assert float(row[f"{held_out} over train"]) == rounded(errors[held_out] / errors["train"])
    marks = {row["Run Name"]: row["chosen"] for row in rows if "★" in row.get("chosen", "")}
    if findings["chosen_by_table"]:
        assert marks == {list(findings["chosen_by_table"].values())[ranking]["label"]: "★"}
        return
    estimate = findings["estimates"][0]
    shown = re.search(r"[\d.]+", marks.pop(findings["chosen"]["label"]))[0]
    assert float(shown) == rounded(estimate["value"] * (100 if loss != "mse" else 1))
    assert not marks
    expect(page.get_by_text("The chosen model is")).to_contain_text(shown, timeout=500)


@eventually
def check_curves(page, findings, loss="mse"):
    """Each ends at the number in the findings. Gives what is drawn."""
    entries = findings["rankings"][0]["entries"][:10]
    errors = {e["label"]: e["errors"] for e in entries if e["label"] not in ("ensemble", "single")}
    drawn = page.evaluate(LINES, 2 * len(errors))
    assert drawn["scales"] == ["log", "log"]
    ends = {(label, key): y[-1] for label, key, x, y in drawn["lines"] if x}
    assert ends == pytest.approx(
        {(label, f"{loss}/{p}"): own[p] for label, own in errors.items() for p in ("val", "train")}
    )
    return drawn


def test_the_latest_study_opens_on_the_report_s_numbers_which_survive_navigation(ui, show, moved):
    (file,) = moved.glob("reports/*/findings.json")
    findings = json.loads(file.read_bytes())
    assert sum(entry["runs"] for entry in findings["rankings"][0]["entries"]) == 180
    page = show(ui.address)
    check_leaderboard(page, findings)
    assert STUDY in page.inner_text("body")
    keep_picture(page, "sweep-leaderboard")

    choose_view(page, "Leaderboard", "Curves")
    drawn = check_curves(page, findings)
    assert max(x[-1] for label, _, x, _ in drawn["lines"] if label.endswith("lm")) <= 100
    keep_picture(page, "sweep-curves")
    page.reload()
    check_curves(page, findings)
    page.go_back()
    check_leaderboard(page, findings)

    page.get_by_role("link", name=findings["chosen"]["label"], exact=True).click()
    page.get_by_role("link", name="Open its best run").wait_for()
    keep_picture(page, "configuration")
    page.go_back()
    check_leaderboard(page, findings)

    page.get_by_role("link", name="Single runs").click()
    page.locator('[role=gridcell][col-id*="final/gap_ratio"]').first.wait_for()
    assert "orderByKey=metrics" not in page.url
    keep_picture(page, "single-runs")


def test_a_user_s_own_order_survives_a_reload(ui, show, moved):
    findings = findings_of(moved, STUDY)
    entries = findings["rankings"][0]["entries"]
    loosest = max(entries, key=lambda entry: entry["errors"]["train"])["label"]
    assert loosest != entries[-1]["label"]
    page = show(ui.address)
    check_leaderboard(page, findings)  # a click before the view has been applied would be undone
    for act in (page.get_by_role("columnheader", name="train mse").first.click, page.reload):
        act()
        page.wait_for_function(
            f"label => ({CELLS})()[0]?.['Run Name'] === label && ({CELLS})()[0].standing",
            arg=loosest,
        )
        assert "train+mse" in page.url


def test_every_study_has_its_views_from_the_list_of_experiments(ui, show, moved):
    page = show(f"http://127.0.0.1:{ui.port}/")
    for study, loss in (("folds", "mse"), ("classes", "cross_entropy"), ("fitted", "mse")):
        findings = findings_of(moved, study)
        open_from_list(page, study)
        check_leaderboard(page, findings, loss=loss)
        keep_picture(page, f"{study}-leaderboard")
        page.get_by_role("link", name="Curves").click()
        check_curves(page, findings, loss)
        keep_picture(page, f"{study}-curves")

    findings = findings_of(moved, "targets")
    first, second = (f"Leaderboard: {ranking['title']}" for ranking in findings["rankings"])
    open_from_list(page, "targets")
    check_leaderboard(page, findings)
    choose_view(page, "Leaderboard", second)
    check_leaderboard(page, findings, ranking=1)
    expect(page.get_by_role("link", name=first)).to_be_visible()
    keep_picture(page, "two-rankings")

    errors = [entry["errors"] for entry in findings_of(moved, "wild")["rankings"][0]["entries"]]
    assert float(errors[-1]["train"]) > 1e20
    open_from_list(page, "wild")
    page.get_by_role("link", name="Curves").click()
    assert page.wait_for_function(LINES, arg=2).json_value()["top"] < 1e4
    keep_picture(page, "wild-curves")


def test_a_study_that_grows_while_the_ui_runs_is_shown_as_it_now_is(ui, show, moved):
    page = show(ui.address)
    for sizes in ("1,2", "3"):
        with chdir(moved):
            train("late", f"network.hidden={sizes} seed=range(3) stop.epochs=9", "--no-report")
        open_from_list(page, "late")
        check_leaderboard(page, findings_of(moved, "late"))


def test_the_report_is_one_click_away_and_its_links_work_on_any_port(ui, show, moved):
    assert ui.port != UI_PORT
    best = findings_of(moved, STUDY)["rankings"][0]["entries"][0]
    page = show(ui.address)
    page.get_by_role("link", name="Report", exact=True).click()
    pane = page.frame_locator("iframe")
    expect(pane.locator("h1")).to_have_text(STUDY)
    assert page.url == ui.links["Report"]
    keep_picture(page, "report")
    pane.locator("nav a").last.click()
    expect(pane.locator("main section").last).to_be_in_viewport()
    link = pane.locator("#table-ranking a").first
    assert urlsplit(link.get_attribute("href")).port == ui.port
    link.click()
    page.get_by_text(best["run_id"]).first.wait_for()
    assert f":{ui.port}/" in page.url
    page.go_back()
    expect(pane.locator("h1")).to_have_text(STUDY)


def test_a_read_only_store_is_served_as_it_is(ui, moved, folder):
    with open_store(str(moved)):
        pass  # closing moves what the UI has written into the database
    (folder / "copy").mkdir()
    shutil.copy(moved / "mlflow.db", folder / "copy")
    arguments = (lock(folder / "copy"), "folds", "--no-browser", "--port", "0")
    with running_ui(folder, *arguments, prefix=AS_A_USER) as served:
        assert "viewStateShareKey=leaderboard" in served.address
        api = f"http://127.0.0.1:{served.port}/api/2.0/mlflow/experiments/get-by-name"
        assert json.load(urlopen(f"{api}?experiment_name=folds"))["experiment"]["name"] == "folds"


def test_a_busy_port_that_was_asked_for_is_refused(workbench, ui, moved):
    refusal = workbench("ui", "--no-browser", "--port", ui.port, cwd=moved, status=2)
    assert f"Port {ui.port} cannot be used" in refusal.stderr


@pytest.mark.parametrize(
    ("arguments", "cause"), [(["fited"], "Did you mean fitted?"), (["--port", "70000"], "65535")]
)
def test_bad_input_starts_no_server(workbench, moved, arguments, cause):
    assert cause in workbench("ui", "--no-browser", *arguments, cwd=moved, status=2).stderr


def test_it_finds_a_free_port_opens_a_browser_and_stops_on_a_signal(moved, folder):
    stop = signal.SIGINT  # sweeps/test_stopping.py sends the other too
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
        experiment = re.search(r"experiments/(\d+)", ui.address)[1]
        tag = json.dumps({"experiment_id": experiment, "key": "by hand", "value": stop.name})
        api = f"http://127.0.0.1:{ui.port}/api/2.0/mlflow/experiments/set-experiment-tag"
        urlopen(Request(api, tag.encode(), {"Content-Type": "application/json"})).close()
        ui.process.send_signal(stop)
        assert ui.process.wait(60) == 130
    assert (ui.port == UI_PORT) != (f"the UI takes {ui.port}" in ui.notices)
    assert not answers(ui.port)
    with closing(sqlite3.connect(shutil.copy(moved / "mlflow.db", folder))) as copy:
        assert (stop.name,) in copy.execute("SELECT value FROM experiment_tags").fetchall()
    assert "Traceback" not in (folder / "notices").read_text()
