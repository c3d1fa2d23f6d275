"""Writing that leaves the old file whole if anything goes wrong."""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from explorer.data.write.scratch import scratch_path
from explorer.errors import InputError
from explorer.language import N_, _

_LOCKED = N_(
    "{name} was not written: it is read-only or open in another program. "
    "Close it there, or choose another name."
)
_NO_FOLDER = N_("{name} was not written: its folder does not exist. Choose another folder.")
_OTHER = N_("{name} was not written: {cause}. Choose another place.")
_CAUSES = {
    errno.ENOSPC: N_(
        "{name} was not written: the disk is full. Free some space, or choose another disk."
    ),
    errno.EACCES: _LOCKED,
    errno.EPERM: _LOCKED,
    errno.EBUSY: _LOCKED,
    errno.EROFS: N_("{name} was not written: the disk is read-only. Choose another folder."),
    errno.ENOENT: _NO_FOLDER,
    errno.ENOTDIR: _NO_FOLDER,
    errno.EISDIR: N_("{name} was not written: it is a folder. Give the name of a file."),
}


@contextmanager
def atomic_write(path: Path | str) -> Iterator[Path]:
    """Give a temporary sibling of `path` to write, and move it into place if all went well."""
    try:
        # A link keeps pointing at the file that it pointed at.
        target = Path(os.path.realpath(path))
        old_mode = _replaceable_mode(target)
        with scratch_path(target.parent, target.suffix[:10]) as temporary:
            temporary.touch(0o666 if old_mode is None else 0o600, exist_ok=False)
            yield temporary
            with temporary.open("rb+") as file:
                os.fsync(file.fileno())
            if old_mode is not None:
                with suppress(OSError):  # Some disks have no modes.
                    temporary.chmod(old_mode)
            temporary.replace(target)
    except OSError as error:
        sentence = _(_CAUSES.get(error.errno or 0, _OTHER))
        name, cause = Path(path).name or path, error.strerror or error
        raise InputError(sentence.format(name=name, cause=cause)) from error


def _replaceable_mode(target: Path) -> int | None:
    """The permissions of the file to replace. A move alone would ignore its read-only flag."""
    if not target.exists():
        return None
    mode = target.stat().st_mode
    if stat.S_ISDIR(mode):
        raise OSError(errno.EISDIR, "a folder")
    if not stat.S_ISREG(mode):
        raise OSError(errno.EINVAL, _("it is not an ordinary file"))
    if not (mode & 0o222 and os.access(target, os.W_OK)):
        raise OSError(errno.EACCES, "read-only")
    return stat.S_IMODE(mode)
