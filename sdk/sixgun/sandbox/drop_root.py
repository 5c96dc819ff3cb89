"""Runs bubblewrap as `nobody`, for a caller that is root: drop_root.py COUNT SOURCE... COMMAND...

The kernel exempts root from the limit on processes, even inside a user namespace. But `nobody` may
be unable to reach the folders to be mounted, such as a Python under /root. So this first mounts
them at /tmp/0, /tmp/1 and so on, in a mount namespace of its own. It imports nothing of Sixgun.
"""

import ctypes
import os
import stat
import sys

NOBODY = 65534

_CLONE_NEWNS, _MS_BIND, _MS_REC, _MS_PRIVATE = 0x20000, 0x1000, 0x4000, 0x40000


def staged_path(index: int) -> str:
    return f"/tmp/{index}"


def _main(sources: list[str], command: list[str]) -> None:
    libc = ctypes.CDLL(None, use_errno=True)

    def check(status: int) -> None:
        if status:
            why = os.strerror(ctypes.get_errno())
            sys.exit(f"root cannot mount here ({why}): run as an ordinary user")

    def mount(source: str, target: str, kind: bytes | None, flags: int) -> None:
        check(libc.mount(source.encode(), target.encode(), kind, ctypes.c_ulong(flags), None))

    check(libc.unshare(_CLONE_NEWNS))
    mount("none", "/", None, _MS_REC | _MS_PRIVATE)
    opened = [os.open(source, os.O_PATH) for source in sources]
    mount("tmpfs", "/tmp", b"tmpfs", 0)
    for index, fd in enumerate(opened):
        create = os.mkdir if stat.S_ISDIR(os.fstat(fd).st_mode) else os.mknod
        create(staged_path(index))
        mount(f"/proc/self/fd/{fd}", staged_path(index), None, _MS_BIND | _MS_REC)
    os.setgroups([])
    os.setgid(NOBODY)
    os.setuid(NOBODY)
    os.execve(command[0], command, {})


if __name__ == "__main__":
    count = int(sys.argv[1])
    _main(sys.argv[2 : 2 + count], sys.argv[2 + count :])
