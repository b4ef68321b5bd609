"""A network namespace that has only loopback.

`python -m tests.rig.netns COMMAND ...` runs a command in one.
"""

import fcntl
import os
import socket
import struct
import subprocess
import sys

SIOCGIFFLAGS, SIOCSIFFLAGS, IFF_UP = 0x8913, 0x8914, 0x1
IFREQ = struct.Struct("16sH22x")
# Some kernels put these unconfigured devices into every new namespace.
TUNNELS = {"tunl0", "sit0", "gre0", "gretap0", "erspan0", "ip_vti0"}
TUNNELS |= {"ip6_vti0", "ip6tnl0", "ip6gre0"}
ATTEMPTED = "CSP_RIG_UNSHARED"  # guards against re-executing forever


class IsolationError(RuntimeError):
    """The network is reachable, or cannot be cut off."""


def _ioctl(request: int, name: str, flags: int = 0) -> int:
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as sock:
        result = fcntl.ioctl(sock, request, IFREQ.pack(name.encode(), flags))
    return int(IFREQ.unpack(result)[1])


def _is_up(name: str) -> bool:
    return bool(_ioctl(SIOCGIFFLAGS, name) & IFF_UP)


def isolated() -> bool:
    """Tell whether loopback is the only network interface."""
    others = {name for _, name in socket.if_nameindex()} - {"lo"}
    return others <= TUNNELS and not any(map(_is_up, others))


def isolate() -> None:
    """Re-execute this script without a network, unless it has none. Call it first."""
    attempted = os.environ.pop(ATTEMPTED, None)
    if isolated():
        if not _is_up("lo"):
            _ioctl(SIOCSIFFLAGS, "lo", _ioctl(SIOCGIFFLAGS, "lo") | IFF_UP)
        return
    if attempted:
        raise IsolationError("the new network namespace has more than loopback")
    unshare = ["unshare", "-n" if os.geteuid() == 0 else "-rn"]
    try:
        subprocess.run([*unshare, "true"], check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        raise IsolationError(
            f"`{' '.join(unshare)}` does not work here. The rig needs Linux, util-linux"
            " and either root with CAP_SYS_ADMIN or unprivileged user namespaces."
        ) from error
    sys.stdout.flush()
    command = [*unshare, sys.executable, *sys.orig_argv[1:]]
    os.execvpe(command[0], command, {**os.environ, ATTEMPTED: "1"})


if __name__ == "__main__":
    try:
        isolate()
    except IsolationError as error:
        sys.exit(str(error))
    os.execvp(sys.argv[1], sys.argv[1:])
