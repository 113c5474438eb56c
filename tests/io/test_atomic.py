import os
import stat

import pytest

from gota.errors import InputError
from gota.io.atomic import atomic_writer, check_outputs, remove_drafts, write_atomic


@pytest.fixture
def existing(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("old")
    return path


def test_a_failed_write_leaves_the_old_file_and_no_litter(existing):
    with pytest.raises(KeyboardInterrupt), atomic_writer(existing) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert existing.read_text() == "old"
    assert list(existing.parent.iterdir()) == [existing]


def test_only_the_drafts_of_the_named_file_are_removed(existing):
    with atomic_writer(existing):
        remove_drafts(existing.with_name("other.csv"))
        (draft,) = existing.parent.glob(".gota-*")
    draft.touch()  # as a killed process leaves it
    remove_drafts(existing)
    assert list(existing.parent.iterdir()) == [existing]


def test_links_and_permissions_survive(existing):
    existing.chmod(0o600)
    link = existing.with_name("link")
    link.symlink_to(existing)
    write_atomic(link, "é")
    assert link.is_symlink()
    assert existing.read_bytes() == "é".encode()
    assert stat.S_IMODE(existing.stat().st_mode) == 0o600


def test_a_pipe_is_written_not_replaced(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    check_outputs([pipe])
    write_atomic(pipe, b"through")
    assert os.read(reader, 20) == b"through"
    os.close(reader)


@pytest.mark.parametrize("alias", [os.symlink, os.link])
def test_an_input_under_another_name_is_not_an_output(existing, alias):
    other = existing.with_name("other.csv")
    alias(existing, other)
    with pytest.raises(InputError, match="it is an input"):
        check_outputs([other], [existing])


def test_unwritable_outputs_are_found_before_the_work(tmp_path):
    for outputs, message in [
        ([tmp_path / "absent" / "m.json"], "does not exist"),
        ([tmp_path], "is a folder"),
        ([tmp_path / "a", tmp_path / "." / "a"], "another output"),
        ([tmp_path / ("x" * 300)], "too long"),
    ]:
        with pytest.raises(InputError, match=message):
            check_outputs(outputs)
    check_outputs([tmp_path / "a", None, tmp_path / "b"], [None, "-"])
    assert not list(tmp_path.iterdir())
