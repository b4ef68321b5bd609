"""Run a command on Linux, and log each path that it or any of its descendants looks up.

    python -I -S tracer.py LOG PROGRAM [ARGUMENT...]

inotify reports no `stat`, and cannot tell one process from another. ptrace does both, and needs no
privilege, so it also works in a container. A seccomp filter stops a process only at a system call
that takes a path. The log has the real paths, each ended by a NUL.

This file is run by its path, and imports only the standard library.
"""

import ctypes
import errno
import os
import signal
import struct
import sys

NOT_FOLLOWED = "not followed"  # is logged for a process whose lookups cannot be read

# For each processor: its AUDIT_ARCH, the calls that take a path, and their `at` forms, which take
# a folder and then a path.
_PROCESSORS = {
    "x86_64": (
        0xC000003E,
        {"open": 2, "stat": 4, "lstat": 6, "access": 21, "execve": 59, "chdir": 80, "readlink": 89},
        {"open": 257, "stat": 262, "readlink": 267, "access": 269, "execve": 322, "statx": 332},
    ),
    "aarch64": (
        0xC00000B7,
        {"chdir": 49, "execve": 221},
        {"access": 48, "open": 56, "readlink": 78, "stat": 79, "execve": 281, "statx": 291},
    ),
}
_NEW_AT_CALLS = {"openat2": 437, "faccessat2": 439}  # newer calls have one number everywhere
_IO_URING_SETUP = 425

# From linux/filter.h, linux/seccomp.h and linux/prctl.h.
_LOAD_WORD, _JUMP_IF_EQUAL, _RETURN = 0x20, 0x15, 0x06
_OFFSET_OF_NUMBER, _OFFSET_OF_ARCH = 0, 4
_ALLOW, _TRACE, _FAIL_WITH = 0x7FFF0000, 0x7FF00000, 0x00050000
_PR_SET_SECCOMP, _PR_SET_NO_NEW_PRIVS, _SECCOMP_MODE_FILTER = 22, 38, 2
# What the filter tells the tracer about a call.
_PATH_FIRST, _FOLDER_FIRST, _OTHER_PROCESSOR = range(3)

# From linux/ptrace.h.
_CONT, _SEIZE, _LISTEN, _GET_SYSCALL_INFO = 7, 0x4206, 0x4208, 0x420E
_TRACE_FORK_VFORK_AND_CLONE, _TRACE_SECCOMP, _EXIT_KILL = 0x0E, 0x80, 0x100000
_EVENT_SECCOMP, _EVENT_STOP = 7, 128
_SYSCALL_INFO = struct.Struct("32x Q Q 32x I")  # the first two arguments, and what the filter told
_ALL_THREADS = 0x40000000  # __WALL
_CURRENT_FOLDER = -100  # AT_FDCWD
_PATH_MAX = 4096

_libc = ctypes.CDLL(None, use_errno=True)


def _call(function: str, *arguments: int) -> None:
    if getattr(_libc, function)(*map(ctypes.c_ulong, arguments)) == -1:
        raise OSError(ctypes.get_errno(), f"{function}: {os.strerror(ctypes.get_errno())}")


def _filter() -> list[tuple[int, int, int, int]]:
    """Return BPF instructions: an operation, how many to skip if true and if false, and a value."""
    arch, calls, at_calls = _PROCESSORS[os.uname().machine]
    verdicts = dict.fromkeys(calls.values(), _TRACE | _PATH_FIRST)
    verdicts |= dict.fromkeys((at_calls | _NEW_AT_CALLS).values(), _TRACE | _FOLDER_FIRST)
    verdicts[_IO_URING_SETUP] = _FAIL_WITH | errno.ENOSYS  # programs then use the ordinary calls
    instructions = [
        (_LOAD_WORD, 0, 0, _OFFSET_OF_ARCH),
        (_JUMP_IF_EQUAL, 1, 0, arch),
        (_RETURN, 0, 0, _TRACE | _OTHER_PROCESSOR),
        (_LOAD_WORD, 0, 0, _OFFSET_OF_NUMBER),
    ]
    for number, verdict in verdicts.items():
        instructions += [(_JUMP_IF_EQUAL, 0, 1, number), (_RETURN, 0, 0, verdict)]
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
    _call("ptrace", _SEIZE, pid, 0, _TRACE_FORK_VFORK_AND_CLONE | _TRACE_SECCOMP | _EXIT_KILL)
    os.write(go_end, b"!")
    return pid


def _path_of_the_call(pid: int) -> bytes:
    """Return the full path that a stopped process is about to look up, or nothing."""
    info = ctypes.create_string_buffer(_SYSCALL_INFO.size)
    _call("ptrace", _GET_SYSCALL_INFO, pid, len(info), ctypes.addressof(info))
    first, second, kind = _SYSCALL_INFO.unpack(info.raw)
    if kind == _OTHER_PROCESSOR:
        raise PermissionError
    address = second if kind == _FOLDER_FIRST else first
    memory = os.open(f"/proc/{pid}/mem", os.O_RDONLY)
    try:
        path = os.pread(memory, _PATH_MAX, address).partition(b"\0")[0]
    finally:
        os.close(memory)
    if path.startswith(b"/proc/self/"):
        return path.replace(b"self", b"%d" % pid, 1)
    if not path or path.startswith(b"/"):
        return path
    descriptor = ctypes.c_int(first).value if kind == _FOLDER_FIRST else _CURRENT_FOLDER
    folder = "cwd" if descriptor == _CURRENT_FOLDER else f"fd/{descriptor}"
    return os.path.join(os.readlink(f"/proc/{pid}/{folder}".encode()), path)


class _Log:
    def __init__(self, path: str) -> None:
        self._file = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)
        self._seen = {b""}

    def note_the_call_of(self, pid: int) -> None:
        try:
            path = _path_of_the_call(pid)
        except PermissionError:
            path = NOT_FOLLOWED.encode()
        except (OSError, OverflowError):  # it was killed, or its call will fail
            return
        if path not in self._seen:
            self._seen.add(path)
            # Links are resolved now, since the command may remove them.
            os.write(self._file, (os.path.realpath(path) if path[:1] == b"/" else path) + b"\0")


def _follow(first: int, log: _Log) -> int:
    """Let each process go on from each of its stops. Return the exit status of the first."""
    while True:
        pid, status = os.waitpid(-1, _ALL_THREADS)
        if not os.WIFSTOPPED(status):
            if pid == first:
                code = os.waitstatus_to_exitcode(status)
                return code if code >= 0 else 128 - code
            continue
        event = status >> 16
        number = os.WSTOPSIG(status)
        if event == _EVENT_SECCOMP:
            log.note_the_call_of(pid)
        is_suspended = event == _EVENT_STOP and number != signal.SIGTRAP
        try:
            _call("ptrace", _LISTEN if is_suspended else _CONT, pid, 0, 0 if event else number)
        except ProcessLookupError:
            continue  # it was killed meanwhile


if __name__ == "__main__":
    traced = _start(sys.argv[2:])
    for ignored in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):  # the command gets them too
        signal.signal(ignored, signal.SIG_IGN)
    sys.exit(_follow(traced, _Log(sys.argv[1])))
