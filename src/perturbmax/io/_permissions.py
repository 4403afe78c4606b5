"""Giving a new file the owner, group and permissions of the one that it will replace."""

import os
import sys
from contextlib import suppress
from pathlib import Path

_ACCESS_LIST = "system.posix_acl_access"
_UNCHANGED = -1


def copy_permissions(source: Path, status: os.stat_result, descriptor: int) -> None:
    """From `source`, whose `status` is given, to a private open file. No step lets in anyone whom `source` keeps out.

    What we may not set, or the file system cannot hold, stays as it is.
    """
    if sys.platform == "win32":
        return
    with suppress(OSError):
        os.fchown(descriptor, _UNCHANGED, status.st_gid)
    has_same_group = os.fstat(descriptor).st_gid == status.st_gid
    mode = status.st_mode & 0o777
    if sys.platform == "linux":
        with suppress(OSError):
            os.removexattr(descriptor, _ACCESS_LIST)  # inherited from the folder
        if has_same_group:
            with suppress(OSError):
                os.setxattr(descriptor, _ACCESS_LIST, os.getxattr(source, _ACCESS_LIST))
    with suppress(OSError):
        os.fchmod(descriptor, mode if has_same_group else _for_another_group(mode))
    with suppress(OSError):  # last, since a file that we have given away may no longer be ours to change
        os.fchown(descriptor, status.st_uid, _UNCHANGED)


def _for_another_group(mode: int) -> int:
    """People move between "group" and "others", so each gets only what both had."""
    common = (mode >> 3) & mode & 0o007
    return (mode & 0o700) | (common << 3) | common
