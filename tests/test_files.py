import errno
import os
import stat

import pytest

from gnnlab.files import create_file, write_file, write_files
from tests.file_limits import limit_file_size, set_umask


def read_directory(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir()}


@pytest.fixture(params=["hard links", "no hard links"])
def file_system(request, monkeypatch):
    def refuse_link(source, target):
        raise PermissionError(errno.EPERM, "Operation not permitted")

    if request.param == "no hard links":
        monkeypatch.setattr(os, "link", refuse_link)


@pytest.mark.parametrize("write", [write_file, create_file])
@pytest.mark.parametrize(("mask", "expected_mode"), [(0o022, 0o644), (0o002, 0o664), (0o077, 0o600)])
def test_a_new_file_follows_the_umask(tmp_path, file_system, write, mask, expected_mode):
    with set_umask(mask):
        write(tmp_path / "new", "±")
    assert read_directory(tmp_path) == {"new": b"\xc2\xb1"}
    assert stat.S_IMODE((tmp_path / "new").stat().st_mode) == expected_mode


def test_a_replaced_file_keeps_its_mode_and_its_symbolic_links(tmp_path):
    target = tmp_path / "target"
    target.write_text("old")
    target.chmod(0o640)
    link = tmp_path / "link"
    link.symlink_to("target")
    write_file(link, b"new")
    assert link.is_symlink()
    assert read_directory(tmp_path) == {"link": b"new", "target": b"new"}
    assert stat.S_IMODE(target.stat().st_mode) == 0o640


@pytest.mark.parametrize(("write", "name"), [(write_file, "old"), (write_file, "new"), (create_file, "new")])
def test_a_full_disk_changes_nothing_and_the_error_names_the_file(tmp_path, write, name):
    (tmp_path / "old").write_text("old")
    with pytest.raises(OSError, match="too large") as caught, limit_file_size(100):
        write(tmp_path / name, bytes(1000))
    assert caught.value.filename == str(tmp_path / name)
    assert read_directory(tmp_path) == {"old": b"old"}


def test_related_files_are_replaced_together_or_not_at_all(tmp_path):
    write_files({tmp_path / "small": "old", tmp_path / "large": "old"})
    with pytest.raises(OSError, match="too large"), limit_file_size(100):
        write_files({tmp_path / "small": "new", tmp_path / "large": bytes(1000)})
    assert read_directory(tmp_path) == {"small": b"old", "large": b"old"}


def test_an_interrupt_changes_nothing(tmp_path, monkeypatch):
    def interrupt(descriptor):
        raise KeyboardInterrupt

    (tmp_path / "file").write_text("old")
    monkeypatch.setattr(os, "fsync", interrupt)
    with pytest.raises(KeyboardInterrupt):
        write_file(tmp_path / "file", "new")
    assert read_directory(tmp_path) == {"file": b"old"}


def test_create_file_keeps_a_file_that_appears_during_the_write(tmp_path, file_system, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda descriptor: (tmp_path / "file").write_text("other"))
    with pytest.raises(FileExistsError):
        create_file(tmp_path / "file", "new")
    assert read_directory(tmp_path) == {"file": b"other"}


def test_create_file_keeps_a_dangling_symbolic_link(tmp_path):
    (tmp_path / "link").symlink_to("missing")
    with pytest.raises(FileExistsError):
        create_file(tmp_path / "link", "new")
    assert os.listdir(tmp_path) == ["link"]


def test_a_directory_is_not_replaced_and_a_missing_one_is_named(tmp_path):
    with pytest.raises(OSError, match="not a regular file"):
        write_file(tmp_path, "new")
    with pytest.raises(FileNotFoundError, match=r"missing.file"):
        write_file(tmp_path / "missing" / "file", "new")
