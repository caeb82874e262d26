"""Atomic file writes: after a full disk or an interrupt, a file has its old content or its new one, never a part.

The content goes to a temporary file in the same directory, which is then renamed. A new file gets the permissions
that the umask allows. Text is encoded as UTF-8.
"""

import errno
import os
import secrets
import shutil
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path


def write_file(path: Path, content: bytes | str) -> None:
    """Create or replace `path`. An existing file keeps its mode, and a symbolic link is followed."""
    write_files({path: content})


def write_files(contents: Mapping[Path, bytes | str]) -> None:
    """`write_file` for files that belong together. None is replaced until all have been written."""
    with ExitStack() as stack:
        renames = []
        for path, content in contents.items():
            target = path.resolve()
            _check_replaceable(target)
            temporary = stack.enter_context(_write_temporary_file(target, content))
            renames.append((temporary, target))
        for temporary, target in renames:
            temporary.replace(target)


def create_file(path: Path, content: bytes | str) -> None:
    """Create `path`, or raise `FileExistsError`. Nothing is overwritten, not even a file that appears meanwhile."""
    if os.path.lexists(path):
        raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), str(path))
    with _write_temporary_file(path, content) as temporary:
        try:
            os.link(temporary, path)  # unlike a rename, this fails if `path` exists
        except OSError:  # FAT and many network drives have no hard links
            path.touch(exist_ok=False)
            temporary.replace(path)


@contextmanager
def report_damage(path: Path) -> Iterator[None]:
    """Turn any failure to parse `path`, a file that ships with the package, into an error with the remedy."""
    try:
        yield
    except Exception as error:  # zipfile, zlib, NumPy and json each raise several types
        raise OSError(
            f"{path} is missing or damaged ({error}). Reinstall gnnlab, or in a clone run `git restore` on the file."
        ) from error


def _check_replaceable(path: Path) -> None:
    """A rename would also replace a device or a read-only file."""
    if not path.exists():
        return
    if not path.is_file():
        raise OSError(f"Cannot write {path}: it is not a regular file.")
    if not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(path))


@contextmanager
def _write_temporary_file(target: Path, content: bytes | str) -> Iterator[Path]:
    """Yield a file beside `target` that holds `content`, and delete it on exit unless it was renamed."""
    if isinstance(content, str):
        content = content.encode()
    temporary = target.with_name(f".gnnlab-{secrets.token_hex(8)}.tmp")
    try:
        try:
            with temporary.open("xb") as file:  # the tempfile module would ignore the umask and use mode 0600
                if target.exists():
                    shutil.copymode(target, temporary)
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(target)) from None
        yield temporary
    finally:
        if os.path.lexists(temporary):
            temporary.unlink()
