import errno
from functools import partial

import pytest

from workbench.errors import InputError
from workbench.model.destination import staged, staged_folder


@pytest.mark.parametrize(
    ("fault", "raised"),
    [
        (OSError(errno.ENOSPC, "No space left"), InputError),
        (KeyboardInterrupt(), KeyboardInterrupt),
    ],
)
def test_a_failed_write_leaves_the_old_file(tmp_path, fault, raised):
    path = tmp_path / "out.csv"
    path.write_text("old")
    with pytest.raises(raised), staged(path) as draft:
        draft.write_text("half")
        raise fault
    assert [(each, each.read_text()) for each in tmp_path.iterdir()] == [(path, "old")]


def test_a_folder_with_content_is_never_replaced(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    for stage in (staged_folder, partial(staged, force=True)):
        with pytest.raises(InputError, match="name"), stage(tmp_path):
            pass
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_a_draft_is_not_made_in_a_private_folder(tmp_path):
    """On Windows the file would keep that folder's permissions after its move."""
    (tmp_path / "usual").mkdir()
    with staged(tmp_path / "model.json") as draft:
        assert draft.parent.stat().st_mode == (tmp_path / "usual").stat().st_mode
        draft.touch()
