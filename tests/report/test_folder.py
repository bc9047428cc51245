from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from workbench.report.folder import folder_name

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
