"""Two machines, as network namespaces of the test's own with a cable between them. Needs root."""

import contextlib
import ctypes
import os
import shlex
import shutil
import socket
import subprocess
from unittest import mock

import psutil

from tests.support import forked_command
from tests.support.sandbox import until

NEAR, FAR = "192.0.2.1", "192.0.2.2"  # reserved for documentation

_CLONE_NEWNET = 0x40000000
_PATH = f"{os.environ['PATH']}:/usr/sbin:/sbin"


def tool(name):
    path = shutil.which(name, path=_PATH)
    assert path, f"These tests need {name}: apt install openssh-server iproute2 util-linux"
    return path


def _run(*command):
    subprocess.run([tool(command[0]), *map(str, command[1:])], check=True)


@contextlib.contextmanager
def own_namespace():
    """Move this thread, and all that it starts, to a network that has nothing but loopback."""
    forked_command.start_the_server()  # now, since later tests need it in the old network
    libc = ctypes.CDLL(None, use_errno=True)
    with open("/proc/thread-self/ns/net") as before:
        failed = libc.unshare(_CLONE_NEWNET)
        assert not failed, f"These tests need root: {os.strerror(ctypes.get_errno())}"
        try:
            _run("ip", "link", "set", "lo", "up")
            ours = f"/proc/{os.readlink('/proc/thread-self')}/ns/net"
            with mock.patch.object(forked_command, "network", ours):
                yield
        finally:
            assert libc.setns(before.fileno(), _CLONE_NEWNET) == 0


class FarMachine:
    """Its user is a sandbox. Its /run and /var/log are its own, for sshd's sake."""

    def __init__(self, user):
        self.user, self._sshd = user, None
        mounts = "mount -t tmpfs - /run && mount -t tmpfs - /var/log && mkdir -m 755 /run/sshd"
        self._anchor = subprocess.Popen(
            [tool("unshare"), "--net", "--mount", "sh", "-c", f"{mounts} && echo && exec cat"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        assert self._anchor.stdout.readline()
        self.prefix = [tool("nsenter"), f"--target={self._anchor.pid}", "--net"]
        peer = ("peer", "name", "far", "netns", self._anchor.pid)
        _run("ip", "link", "add", "name", "near", "type", "veth", *peer)
        _run("ip", "address", "add", f"{NEAR}/24", "dev", "near")
        _run("ip", "link", "set", "near", "up")
        self._ip("address", "add", f"{FAR}/24", "dev", "far")
        self.mend()
        csp = shlex.join([*self.prefix, str(user.bin / "csp-itself")])
        (user.bin / "csp").rename(user.bin / "csp-itself")
        user.install("csp", csp)

    def cut(self):
        """Neither side is told: what it sends just never arrives."""
        self._ip("link", "set", "far", "down")

    def mend(self):
        self._ip("link", "set", "far", "up")

    def serve_ssh(self, client, *settings):
        """Let the sandbox `client` log in, as `ssh box`."""
        root = self.user.root
        for key in ("host-key", "user-key"):
            _run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", root / key)
        exports = (f"export {name}={shlex.quote(value)}" for name, value in self.user.env.items())
        self.user.write("home/.profile", "\n".join(["echo Welcome", *exports, ""]))
        server = [
            *settings,
            f"ListenAddress {FAR}",
            f"HostKey {root}/host-key",
            f"AuthorizedKeysFile {root}/user-key.pub",
            f"SetEnv HOME={self.user.home}",
            "AuthenticationMethods publickey",
            "KexAlgorithms curve25519-sha256",  # the default takes ten times the CPU
            "PermitUserRC no",
            "PidFile none",
            "StrictModes no",
        ]
        config = self.user.write("sshd_config", "\n".join(server))
        log = root / "sshd.log"
        command = [*self.prefix, "--mount", tool("sshd"), "-D", "-E", log, "-f", config]
        self._sshd = subprocess.Popen(command, stdin=subprocess.DEVNULL, env={})
        known = client.write("known_hosts", f"{FAR} {(root / 'host-key.pub').read_text()}")
        options = [
            f"HostName {FAR}",
            f"IdentityFile {root}/user-key",
            "IdentitiesOnly yes",
            f"UserKnownHostsFile {known}",
            "BatchMode yes",
        ]
        own = client.write("ssh_config", "\n".join(options))
        client.install("ssh", f"{tool('ssh')} -F {own}")
        until(self._answers, log.read_text)

    def close(self):
        if self._sshd:
            for session in psutil.Process(self._sshd.pid).children(recursive=True):
                with contextlib.suppress(psutil.Error):
                    session.kill()
            self._sshd.kill()
            self._sshd.wait()
        self._anchor.communicate()

    def _answers(self):
        with contextlib.suppress(OSError), socket.create_connection((FAR, 22), 1):
            return True

    def _ip(self, *words):
        subprocess.run([*self.prefix, tool("ip"), *words], check=True)
