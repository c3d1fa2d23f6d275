"""Writing that leaves the old file whole if anything goes wrong."""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from explorer.errors import InputError

_LOCKED = "it is read-only or open in another program. Close it there, or choose another name"
_CAUSES = {
    errno.ENOSPC: "the disk is full. Free some space, or choose another disk",
    errno.EACCES: _LOCKED,
    errno.EPERM: _LOCKED,
    errno.EBUSY: _LOCKED,
    errno.EROFS: "the disk is read-only. Choose another folder",
    errno.ENOENT: "its folder does not exist. Choose another folder",
    errno.ENOTDIR: "its folder does not exist. Choose another folder",
    errno.EISDIR: "it is a folder. Give the name of a file",
}


@contextmanager
def atomic_write(path: Path | str) -> Iterator[Path]:
    """Give a temporary sibling of `path` to write, and move it into place if all went well."""
    try:
        # A link keeps pointing at the file that it pointed at.
        target = Path(os.path.realpath(path))
        old_mode = _replaceable_mode(target)
        temporary = target.with_name(f".{os.urandom(6).hex()}.part{target.suffix[:10]}")
        temporary.touch(0o666 if old_mode is None else 0o600, exist_ok=False)
        try:
            yield temporary
            with temporary.open("rb+") as file:
                os.fsync(file.fileno())
            if old_mode is not None:
                with suppress(OSError):  # Some disks have no modes.
                    temporary.chmod(old_mode)
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)
    except OSError as error:
        cause = _CAUSES.get(error.errno or 0, f"{error.strerror or error}. Choose another place")
        raise InputError(f"{Path(path).name or path} was not written: {cause}.") from error


def _replaceable_mode(target: Path) -> int | None:
    """The permissions of the file to replace. A move alone would ignore its read-only flag."""
    if not target.exists():
        return None
    mode = target.stat().st_mode
    if stat.S_ISDIR(mode):
        raise OSError(errno.EISDIR, "a folder")
    if not stat.S_ISREG(mode):
        raise OSError(errno.EINVAL, "it is not an ordinary file")
    if not (mode & 0o222 and os.access(target, os.W_OK)):
        raise OSError(errno.EACCES, "read-only")
    return stat.S_IMODE(mode)
