"""The system calls that a sandboxed bot may make. Any other fails as if the kernel lacked it."""

import ctypes
import errno
import os
import socket
from functools import cache

from sixgun.sandbox.errors import SandboxUnavailable

# Left out, besides what container runtimes block (mount, ptrace, bpf, keyctl, io_uring and so on):
# calls that hold memory which no process is charged for (memfd_create, System V and POSIX IPC),
# inotify, whose quota all bots would share, and clone3, whose flags a filter cannot read.
_ALLOWED = """
    read readv pread64 preadv preadv2 write writev pwrite64 pwritev pwritev2 lseek sendfile
    copy_file_range open openat openat2 creat close close_range dup dup2 dup3 fcntl flock ioctl
    pipe pipe2 splice fsync fdatasync fadvise64 readahead fallocate truncate ftruncate

    stat lstat fstat newfstatat statx statfs fstatfs access faccessat faccessat2 getdents getdents64
    getcwd chdir fchdir mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2 link linkat
    symlink symlinkat readlink readlinkat mknod mknodat umask chmod fchmod fchmodat chown fchown
    lchown fchownat utime utimes utimensat futimesat getxattr lgetxattr fgetxattr listxattr
    llistxattr flistxattr

    brk mmap munmap mremap mprotect madvise mincore msync membarrier mlock munlock

    fork vfork execve execveat exit exit_group wait4 waitid kill tkill tgkill pidfd_open
    pidfd_send_signal prctl arch_prctl set_tid_address set_robust_list rseq futex futex_waitv
    getpid getppid gettid getpgid getpgrp setpgid getsid setsid getuid geteuid getgid getegid
    getresuid getresgid getgroups setuid setgid setreuid setregid setresuid setresgid capget
    getrlimit setrlimit prlimit64 getrusage times getpriority setpriority getcpu sched_yield
    sched_getaffinity sched_getparam sched_getscheduler sched_getattr sched_get_priority_max
    sched_get_priority_min sched_rr_get_interval sched_setaffinity sched_setparam
    uname sysinfo getrandom seccomp

    rt_sigaction rt_sigprocmask rt_sigreturn rt_sigpending rt_sigsuspend rt_sigtimedwait
    rt_sigqueueinfo rt_tgsigqueueinfo sigaltstack signalfd signalfd4 restart_syscall pause alarm
    getitimer setitimer timer_create timer_settime timer_gettime timer_getoverrun timer_delete
    timerfd_create timerfd_settime timerfd_gettime time gettimeofday clock_gettime clock_getres
    clock_nanosleep nanosleep

    poll ppoll select pselect6 epoll_create epoll_create1 epoll_ctl epoll_wait epoll_pwait
    epoll_pwait2 eventfd eventfd2 bind listen accept accept4 connect shutdown getsockname
    getpeername getsockopt setsockopt sendto sendmsg sendmmsg recvfrom recvmsg recvmmsg
"""
_SOCKET_FAMILIES = ("AF_UNIX", "AF_INET", "AF_INET6")
_NEW_NAMESPACES = 0x7E020000
"""The CLONE_NEW flags of clone."""

# From <seccomp.h>.
_ALLOW, _FAIL_WITH, _MASKED_EQUAL = 0x7FFF0000, 0x00050000, 7


class _Comparison(ctypes.Structure):
    _fields_ = (
        ("argument", ctypes.c_uint),
        ("operator", ctypes.c_int),
        ("mask", ctypes.c_uint64),
        ("value", ctypes.c_uint64),
    )


@cache
def program() -> bytes:
    """Return the filter as classic BPF, compiled by libseccomp for this machine."""
    try:
        library = ctypes.CDLL("libseccomp.so.2")
    except OSError:
        raise SandboxUnavailable(
            "the sandbox needs libseccomp: install it, as with `apt install libseccomp2`"
        ) from None
    library.seccomp_init.restype = ctypes.c_void_p
    context = ctypes.c_void_p(library.seccomp_init(_FAIL_WITH | errno.ENOSYS))

    def check(status: int) -> None:
        if status:
            raise SandboxUnavailable(f"libseccomp failed: {os.strerror(-status)}")

    def allow(call: str, mask: int = 0, value: int = 0, argument: int = 0) -> None:
        """Allow a call, if that argument has `value` under `mask`."""
        number = library.seccomp_syscall_resolve_name(call.encode())
        if number >= 0:  # Otherwise this architecture has no such call.
            only_if = ctypes.byref(_Comparison(argument, _MASKED_EQUAL, mask, value))
            check(library.seccomp_rule_add_array(context, _ALLOW, number, bool(mask), only_if))

    try:
        for call in _ALLOWED.split():
            allow(call)
        allow("clone", _NEW_NAMESPACES, 0)
        # .NET sets a thread's priority this way. An idle policy would drag out a bot's turns.
        allow("sched_setscheduler", 0xFFFFFFFF, os.SCHED_OTHER, argument=1)
        allow("socketpair", 0xFFFFFFFF, socket.AF_UNIX)
        for family in _SOCKET_FAMILIES:
            allow("socket", 0xFFFFFFFF, getattr(socket, family))
        with os.fdopen(os.memfd_create("seccomp"), "rb") as file:
            check(library.seccomp_export_bpf(context, file.fileno()))
            file.seek(0)
            return file.read()
    finally:
        library.seccomp_release(context)
