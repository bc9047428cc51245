import os
import time
from itertools import count
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from workbench.report.folder import folder_name, install

study_lists = st.lists(st.text("aA+./\\ _@臭\0", min_size=1, max_size=80), min_size=1, max_size=3)


def test_plain_names_are_kept():
    plain = ["depth", "learning_rate", "臭氧 数据", "v1.2"]
    assert [folder_name([name]) for name in plain] == plain
    assert folder_name(["depth", "width"]) == "depth+width"


@given(study_lists)
def test_a_folder_is_always_one_short_step_inside_reports(studies):
    name = folder_name(studies)
    assert (Path("/reports") / name).resolve().parent == Path("/reports")
    assert "\\" not in name
    assert len(name.encode()) <= 255


def test_names_that_look_alike_get_folders_of_their_own():
    alike = [["../x"], ["x"], ["X"], ["/x"], ["x."], ["a+b"], ["a", "b"], ["a/b"], ["a_b"]]
    alike += [[folder_name(["X"])], ["x" * 70], ["x" * 71]]
    assert len({folder_name(studies).casefold() for studies in alike}) == len(alike)


def test_the_committed_example_is_not_overwritten():
    assert folder_name(["example"]) != "example"


@pytest.fixture
def installing(tmp_path):
    drafts = (tmp_path / f"draft{number}" for number in count())

    def run(files, **options):
        return install(written(next(drafts), files), tmp_path / "report", **options)

    return run


def written(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def content(folder):
    files = (file for file in folder.rglob("*.*") if not file.name.startswith("."))
    return {file.relative_to(folder).as_posix(): file.read_text("utf-8") for file in files}


def test_only_the_reports_own_files_are_replaced_or_deleted(tmp_path, installing):
    names = ["index.html", "report.md", "figures/stale.svg", "figures/edited.svg"]
    installing(dict.fromkeys(names, "old"))
    mine = {"report.md": "![](figures/a.svg)", "figures/a.svg": "", "figures/edited.svg": "mine"}
    folder, new = written(tmp_path / "report", mine), dict.fromkeys(names[:2], "new")
    for _ in range(2):
        assert installing(new) == ["report.md"]
        assert content(folder) == new | mine
    assert installing(new, force=True) == []
    assert content(folder) == mine | new


def test_a_folder_that_held_no_report_is_all_the_users(tmp_path, installing):
    mine = {"index.html": "mine", "report.md": "![](figures/a.svg)", "figures/a.svg": "mine"}
    folder = written(tmp_path / "report", mine)
    assert installing({"index.html": "new", "report.md": "new"}) == ["index.html", "report.md"]
    assert content(folder) == mine


def test_a_report_of_the_first_release_is_replaced_but_for_later_edits(tmp_path, installing):
    page = '<figure id="figure-a"><figure id="table-b">\nWritten by bp-workbench 0.1.0.'
    files = dict.fromkeys(["figures/a.svg", "figures/mine.svg", "tables/b.tex", "report.md"], "old")
    folder = written(tmp_path / "report", files | {"index.html": page})
    os.utime(folder / "tables/b.tex", (time.time() + 60,) * 2)
    new = {"index.html": "new", "report.md": "new"}
    assert installing(new) == []
    assert content(folder) == new | {"figures/mine.svg": "old", "tables/b.tex": "old"}


def test_a_users_files_stay_out_of_the_store(workbench, folder):
    mine = {"report.md": "my draft", "notes.txt": "private"}
    report = written(folder / "reports/ozone", mine)
    done = workbench("sweep", "data=ozone", "network.hidden=0")
    assert "not brought up to date: report.md" in done.stderr
    assert content(report).items() > mine.items()
    (stored,) = folder.glob("mlruns/**/report.md")
    assert stored.read_text(encoding="utf-8").startswith("# ozone")
    assert not stored.with_name("notes.txt").exists()
