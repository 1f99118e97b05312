import os
import stat

import pytest

import multidescent as md
from multidescent.files.formats import to_json
from multidescent.files.writing import write_whole
from tests.helpers import gaussians

posix = pytest.mark.skipif(os.name != "posix", reason="needs pipes, modes and links")


@posix
def test_a_named_pipe_is_written_to_and_stays(tmp_path):
    os.mkfifo(pipe := tmp_path / "design.json")
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        md.save(gaussians(5, 2), pipe)
        assert reader.read().decode() == to_json(gaussians(5, 2))
    assert pipe.is_fifo()


@posix
def test_a_device_is_written_to():
    controller, terminal = os.openpty()
    write_whole(os.ttyname(terminal), "risk")
    assert os.read(controller, 4) == b"risk"
    os.close(terminal)
    os.close(controller)


@posix
def test_a_link_and_the_mode_of_its_file_stay(tmp_path):
    (path := tmp_path / "a").write_text("old")
    path.chmod(0o640)
    (link := tmp_path / "link").symlink_to(path)
    write_whole(link, "new")
    assert link.is_symlink() and path.read_text() == "new"
    assert stat.S_IMODE(path.stat().st_mode) == 0o640


def test_a_failure_names_the_target_and_not_the_draft(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"^\[Errno 2\] [^[]*a.json"):
        write_whole(tmp_path / "none" / "a.json", "")


@pytest.mark.parametrize("before", [[], ["old"]])
def test_a_plain_file_is_written_whole_or_not_at_all(before, tmp_path, monkeypatch):
    def fail(_):
        raise OSError("the disk is full")

    for text in before:
        (tmp_path / "a").write_text(text)
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(OSError, match="the disk is full"):
        write_whole(tmp_path / "a", "new")
    assert [path.read_text() for path in tmp_path.iterdir()] == before
