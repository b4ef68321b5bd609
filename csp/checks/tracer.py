"""Run a command on Linux, and log each path that it or any of its descendants looks up.

    python -I -S tracer.py LOG PROGRAM [ARGUMENT...]

inotify reports no `stat`, and cannot tell one process from another. ptrace does both, and needs no
privilege, so it also works in a container. A seccomp filter stops a process only at a system call
that takes a path. The log is written when the command ends. It has real paths, each ended by a NUL.
The path of a folder that was listed ends with a slash.

This file is run by its path, and imports only the standard library.
"""

import contextlib
import ctypes
import errno
import os
import resource
import signal
import struct
import sys
from collections.abc import Iterator

# The log's entries that are not paths.
NOT_FOLLOWED = "not followed"  # the lookups of a process could not be read
NEEDS_PTRACE = "needs ptrace"  # the command failed after it had tried to trace a process itself

# What the filter tells the tracer about a call.
_PATH_FIRST, _FOLDER_FIRST, _LISTING, _TRACING, _OTHER_PROCESSOR = range(5)

# For each processor: its AUDIT_ARCH, and the numbers of its calls, from asm/unistd.h.
_PROCESSORS = {
    "x86_64": (
        0xC000003E,
        """
        open=2 stat=4 lstat=6 access=21 execve=59 truncate=76 chdir=80 rename=82 mkdir=83 rmdir=84
        link=86 unlink=87 readlink=89 chmod=90 chown=92 statfs=137 getxattr=191 listxattr=194
        openat=257 mkdirat=258 fchownat=260 fstatat=262 unlinkat=263 renameat=264 linkat=265
        readlinkat=267 fchmodat=268 faccessat=269 utimensat=280 renameat2=316 execveat=322 statx=332
        getdents=78 getdents64=217 clone=56 ptrace=101 prctl=157
        """,
    ),
    "aarch64": (
        0xC00000B7,
        """
        getxattr=8 listxattr=11 statfs=43 truncate=45 chdir=49 execve=221
        mkdirat=34 unlinkat=35 linkat=37 renameat=38 faccessat=48 fchmodat=53 fchownat=54 openat=56
        readlinkat=78 fstatat=79 utimensat=88 renameat2=276 execveat=281 statx=291
        getdents64=61 ptrace=117 prctl=167 clone=220
        """,
    ),
}
_NEW_CALLS = "io_uring_setup=425 openat2=437 faccessat2=439"  # they have one number everywhere
_TAKE_A_PATH = """
    open stat lstat access execve truncate chdir rename mkdir rmdir link unlink readlink chmod chown
    statfs getxattr listxattr
"""
_TAKE_A_FOLDER_AND_A_PATH = """
    openat openat2 mkdirat fchownat fstatat unlinkat renameat renameat2 linkat readlinkat fchmodat
    faccessat faccessat2 utimensat execveat statx
"""

# From linux/filter.h, linux/seccomp.h, linux/prctl.h and linux/sched.h.
_LOAD_WORD, _JUMP_IF_EQUAL, _JUMP_IF_SET, _RETURN = 0x20, 0x15, 0x45, 0x06
_OFFSET_OF_NUMBER, _OFFSET_OF_ARCH, _OFFSET_OF_FIRST_ARGUMENT = 0, 4, 16
_ALLOW, _TRACE, _FAIL_WITH = 0x7FFF0000, 0x7FF00000, 0x00050000
_PR_SET_DUMPABLE, _PR_SET_SECCOMP, _PR_SET_NO_NEW_PRIVS, _SECCOMP_MODE_FILTER = 4, 22, 38, 2
_CLONE_UNTRACED = 0x00800000

# From linux/ptrace.h.
_CONT, _GET_EVENT_MESSAGE, _SEIZE, _LISTEN, _GET_SYSCALL_INFO = 7, 0x4201, 0x4206, 0x4208, 0x420E
_TRACE_FORK_VFORK_CLONE_AND_EXEC, _TRACE_SECCOMP, _EXIT_KILL = 0x1E, 0x80, 0x100000
_EVENT_EXEC, _EVENT_SECCOMP, _EVENT_STOP = 4, 7, 128
_SYSCALL_INFO = struct.Struct("32x Q Q 32x I")  # the first two arguments, and what the filter told
_ALL_THREADS = 0x40000000  # __WALL
_CURRENT_FOLDER = -100  # AT_FDCWD
_PATH_MAX = 4096
_MAX_LINKS = 40  # that Linux follows in one path
_WITHOUT_A_TAG = 2**56 - 1  # aarch64 ignores the top byte of an address

_libc = ctypes.CDLL(None, use_errno=True)


def _call(function: str, *arguments: int) -> None:
    if getattr(_libc, function)(*map(ctypes.c_ulong, arguments)) == -1:
        raise OSError(ctypes.get_errno(), f"{function}: {os.strerror(ctypes.get_errno())}")


def system_calls(processor: str) -> dict[str, int]:
    pairs = (word.split("=") for word in f"{_PROCESSORS[processor][1]} {_NEW_CALLS}".split())
    return {name: int(number) for name, number in pairs}


def _filter() -> list[tuple[int, int, int, int]]:
    """Return BPF instructions: an operation, how many to skip if true and if false, and a value."""
    processor = os.uname().machine
    numbers = system_calls(processor)
    verdicts = dict.fromkeys(_TAKE_A_PATH.split(), _TRACE | _PATH_FIRST)
    verdicts |= dict.fromkeys(_TAKE_A_FOLDER_AND_A_PATH.split(), _TRACE | _FOLDER_FIRST)
    verdicts |= dict.fromkeys(("getdents", "getdents64"), _TRACE | _LISTING)
    verdicts["ptrace"] = _TRACE | _TRACING
    verdicts["io_uring_setup"] = _FAIL_WITH | errno.ENOSYS  # programs then use the ordinary calls
    by_first_argument = [
        # LeakSanitizer starts such a process, which then calls ptrace.
        ("clone", _JUMP_IF_SET, _CLONE_UNTRACED, _TRACE | _TRACING),
        # Chromium and ssh-agent would hide their memory from the tracer. Error 0 is a success.
        ("prctl", _JUMP_IF_EQUAL, _PR_SET_DUMPABLE, _FAIL_WITH | 0),
    ]
    instructions = [
        (_LOAD_WORD, 0, 0, _OFFSET_OF_ARCH),
        (_JUMP_IF_EQUAL, 1, 0, _PROCESSORS[processor][0]),
        (_RETURN, 0, 0, _TRACE | _OTHER_PROCESSOR),
        (_LOAD_WORD, 0, 0, _OFFSET_OF_NUMBER),
    ]
    for name, verdict in verdicts.items():
        if name in numbers:
            instructions += [(_JUMP_IF_EQUAL, 0, 1, numbers[name]), (_RETURN, 0, 0, verdict)]
    for name, jump, value, verdict in by_first_argument:
        instructions += [
            (_JUMP_IF_EQUAL, 0, 4, numbers[name]),
            (_LOAD_WORD, 0, 0, _OFFSET_OF_FIRST_ARGUMENT),
            (jump, 0, 1, value),
            (_RETURN, 0, 0, verdict),
            (_RETURN, 0, 0, _ALLOW),
        ]
    return [*instructions, (_RETURN, 0, 0, _ALLOW)]


def _become(command: list[str]) -> None:
    """Install the filter, undo what Python has changed in this process, and run the command."""
    instructions = _filter()
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *i) for i in instructions))
    program = ctypes.create_string_buffer(
        struct.pack("HP", len(instructions), ctypes.addressof(code))
    )
    with open("/proc/self/environ", "rb") as original:  # Python may have added LC_CTYPE
        variables = dict(entry.split(b"=", 1) for entry in original.read().split(b"\0") if entry)
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    _call("prctl", _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    _call("prctl", _PR_SET_SECCOMP, _SECCOMP_MODE_FILTER, ctypes.addressof(program), 0, 0)
    os.execve(command[0], command, variables)


def _start(command: list[str]) -> int:
    """Start the command, which waits until it is traced. Whatever it leaves dies with us."""
    waiting_end, go_end = os.pipe()
    if not (pid := os.fork()):
        os.close(go_end)
        if os.read(waiting_end, 1):
            _become(command)
        os._exit(1)
    _call("ptrace", _SEIZE, pid, 0, _TRACE_FORK_VFORK_CLONE_AND_EXEC | _TRACE_SECCOMP | _EXIT_KILL)
    os.write(go_end, b"!")
    return pid


@contextlib.contextmanager
def _as_the_owner_of(pid: int) -> Iterator[None]:
    """In a container, root cannot read the /proc folder of a process that `su` has started."""
    owner = os.stat(f"/proc/{pid}")
    _libc.setfsgid(owner.st_gid)
    _libc.setfsuid(owner.st_uid)
    try:
        yield
    finally:
        _libc.setfsuid(os.geteuid())
        _libc.setfsgid(os.getegid())


def _folder_of(pid: int, descriptor: int) -> bytes:
    link = f"/proc/{pid}/cwd" if descriptor == _CURRENT_FOLDER else f"/proc/{pid}/fd/{descriptor}"
    try:
        return os.readlink(link.encode())
    except PermissionError:
        with _as_the_owner_of(pid):
            return os.readlink(link.encode())


def _id_before_the_exec_of(pid: int) -> int:
    """A thread that runs a program takes the id of its process, and no exit is reported for it."""
    former = ctypes.c_ulong()
    _call("ptrace", _GET_EVENT_MESSAGE, pid, 0, ctypes.addressof(former))
    return former.value


def _links_and_end_of(path: bytes, pid: int) -> Iterator[bytes]:
    """Yield each link that a process follows in a full path, and then the real path.

    Nothing is cached, since the command may change a link between two lookups.
    """
    names = path.split(b"/")[::-1]
    real = b""
    links = 0
    while names and links <= _MAX_LINKS:
        name = names.pop()
        if name == b"..":
            real = real.rpartition(b"/")[0]
        elif real == b"/proc" and name in (b"self", b"thread-self"):
            real = b"/proc/%d" % pid
        elif name not in (b"", b"."):
            entry = real + b"/" + name
            try:
                target = os.readlink(entry)
            except OSError:  # it is no link
                real = entry
                continue
            yield entry
            links += 1
            names += target.split(b"/")[::-1]
            real = b"" if target.startswith(b"/") else real
    yield real


class _Lookups:
    """Collects the entries of the log."""

    def __init__(self) -> None:
        self.entries: set[bytes] = set()
        self._memories: dict[int, int] = {}  # an open file for each process

    def _open_the_memory_of(self, pid: int) -> None:
        """Do this early: once a process has changed its user, only an open file still works."""
        self.close_the_memory_of(pid)
        with contextlib.suppress(OSError):
            try:
                self._memories[pid] = os.open(f"/proc/{pid}/mem", os.O_RDONLY)
            except PermissionError:
                with _as_the_owner_of(pid):
                    self._memories[pid] = os.open(f"/proc/{pid}/mem", os.O_RDONLY)

    def close_the_memory_of(self, pid: int) -> None:
        if pid in self._memories:
            os.close(self._memories.pop(pid))

    def note_a_stop_of(self, pid: int, event: int) -> None:
        if event == _EVENT_EXEC or pid not in self._memories:
            self._open_the_memory_of(pid)
        try:
            if event == _EVENT_SECCOMP:
                self.entries.update(self._entries_for_the_call_of(pid))
            elif event == _EVENT_EXEC and (thread := _id_before_the_exec_of(pid)) != pid:
                self.close_the_memory_of(thread)
        except PermissionError:
            self.entries.add(NOT_FOLLOWED.encode())
        except OSError:  # it was killed, or its call will fail
            return

    def _entries_for_the_call_of(self, pid: int) -> Iterator[bytes]:
        info = ctypes.create_string_buffer(_SYSCALL_INFO.size)
        _call("ptrace", _GET_SYSCALL_INFO, pid, len(info), ctypes.addressof(info))
        first, second, kind = _SYSCALL_INFO.unpack(info.raw)
        descriptor = _CURRENT_FOLDER if kind == _PATH_FIRST else ctypes.c_int(first).value
        if kind == _TRACING:
            yield NEEDS_PTRACE.encode()
        elif kind == _LISTING:
            yield _folder_of(pid, descriptor) + b"/"
        elif kind == _OTHER_PROCESSOR or pid not in self._memories:
            yield NOT_FOLLOWED.encode()
        else:
            address = (first if kind == _PATH_FIRST else second) & _WITHOUT_A_TAG
            if path := os.pread(self._memories[pid], _PATH_MAX, address).partition(b"\0")[0]:
                start = b"" if path.startswith(b"/") else _folder_of(pid, descriptor)
                yield from _links_and_end_of(start + b"/" + path, pid)


def _follow(first: int, lookups: _Lookups) -> int:
    """Let each process go on from each of its stops. Return the exit status of the first."""
    while True:
        pid, status = os.waitpid(-1, _ALL_THREADS)
        if not os.WIFSTOPPED(status):
            lookups.close_the_memory_of(pid)
            if pid == first:
                code = os.waitstatus_to_exitcode(status)
                return code if code >= 0 else 128 - code
            continue
        event = status >> 16
        number = os.WSTOPSIG(status)
        lookups.note_a_stop_of(pid, event)
        is_suspended = event == _EVENT_STOP and number != signal.SIGTRAP
        try:
            _call("ptrace", _LISTEN if is_suspended else _CONT, pid, 0, 0 if event else number)
        except ProcessLookupError:
            continue  # it was killed meanwhile


def _write(log: str, entries: set[bytes]) -> None:
    """Write all of the log or none of it, so that a full disk cannot hide a lookup."""
    try:
        os.makedirs(os.path.dirname(log), 0o700, exist_ok=True)  # the command may have removed it
        with open(f"{log}.part", "wb") as file:
            file.writelines(entry + b"\0" for entry in entries)
        os.replace(file.name, log)
    except OSError as error:
        print(f"CSP could not write {log}: {error.strerror}", file=sys.stderr)


def _main(log: str, *command: str) -> int:
    first = _start(list(command))
    for ignored in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):  # the command gets them too
        signal.signal(ignored, signal.SIG_IGN)
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))  # each thread needs one
    lookups = _Lookups()
    status = _follow(first, lookups)
    if not status:
        lookups.entries.discard(NEEDS_PTRACE.encode())
    _write(log, lookups.entries)
    return status


if __name__ == "__main__":
    sys.exit(_main(*sys.argv[1:]))
