"""Confine a command with sandbox-exec, as nearly like bubblewrap as that allows."""

from pathlib import Path

from csp.agent_tools.sandbox_paths import SandboxPaths
from csp.security.seatbelt import Profile, Verdict

_DEVICES = '(regex #"^/dev/(null|zero|u?random|tty|std(in|out|err)|fd(/[0-9]+)?)$")'
# Users and groups, the log, notice of a new time zone, and the state of the power supply.
_BASIC_SERVICES = (
    "com.apple.system.opendirectoryd.libinfo",
    "com.apple.system.opendirectoryd.membership",
    "com.apple.logd",
    "com.apple.system.notification_center",
    "com.apple.PowerManagement.control",
)
# Names, routes and the check of a certificate. SecurityServer is left out: it is the keychain.
_NETWORK_SERVICES = (
    "com.apple.dnssd.service",
    "com.apple.networkd",
    "com.apple.ocspd",
    "com.apple.SystemConfiguration.configd",
    "com.apple.SystemConfiguration.DNSConfiguration",
    "com.apple.trustd",
    "com.apple.trustd.agent",
)


def sandbox_exec(view: SandboxPaths, scratch: str) -> list[str]:
    """Loopback counts as the network: it is shared with the user's own servers."""
    profile = Profile("deny")
    profile.add("allow", "process-fork process-exec ipc-posix-sem")
    # Python's shared memory. Other names belong to other programs.
    profile.add("allow", "ipc-posix-shm*", '(ipc-posix-name-prefix "/psm_")')
    profile.add("allow", "iokit-open", '(iokit-registry-entry-class "RootDomainUserClient")')
    profile.add("allow", "sysctl-write", '(sysctl-name "kern.grade_cputype")')  # Java asks so
    profile.add_services("allow", _BASIC_SERVICES)
    if view.network:
        _allow_the_network(profile)
    _allow_files(profile, view, Path(scratch))
    return profile.command_line()


def _allow_the_network(profile: Profile) -> None:
    """A bare `network*` would also open every Unix socket, such as tmux's and the SSH agent's."""
    profile.add("allow", "network-bind network-inbound", '(local ip "*:*")')
    profile.add("allow", "network-outbound", '(remote ip "*:*")')
    profile.add("allow", "network-outbound", '(literal "/private/var/run/mDNSResponder")')
    profile.add("allow", "system-socket")
    profile.add_services("allow", _NETWORK_SERVICES)


def _allow_files(profile: Profile, view: SandboxPaths, scratch: Path) -> None:
    def set_access(verdict: Verdict, path: Path) -> None:
        inside = profile.inside(path)
        profile.add(verdict, "file-read* file-write*", inside)
        profile.add(verdict, "network-bind network-inbound", f"(local unix-socket {inside})")
        profile.add(verdict, "network-outbound", f"(remote unix-socket {inside})")

    profile.add("allow", "file-read*", '(literal "/")')
    profile.add("allow", "file-read* file-write* file-ioctl", _DEVICES)
    profile.add("allow", "system-socket", "(socket-domain AF_UNIX)")
    for path in view.readable:
        profile.add("allow", "file-read*", profile.inside(path))
    for path in (*view.writable, view.root, scratch):
        set_access("allow", path)
    for path in view.hidden:
        set_access("deny", path)
    if any(path in view.root.parents for path in view.hidden):
        set_access("allow", view.root)
    for path in view.read_only:
        profile.add("allow", "file-read*", inside := profile.inside(path))
        profile.add("deny", "file-write*", inside)
    profile.add("allow", "file-read-metadata")  # to resolve a path, each folder on it is looked at
    guarded = (*view.hidden, *view.read_only)
    profile.forbid_renaming(sorted({parent for path in guarded for parent in path.parents[:-1]}))
