"""Plan a seat on another machine. That machine reads it, with its own PATH and settings."""

import os

from csp.config import csp_toml
from csp.launcher import plan, tmux
from csp.launcher.plan import SeatPlan
from csp.protocol.errors import CspError
from csp.protocol.names import seat_id
from csp.remote.ssh import Ssh
from csp.remote.ssh_protocol import RemotePlan, SeatSpec
from csp.sidecar import profiles
from csp.system import desktop


def plan_on(host: str, word: str, folder: str, settings: csp_toml.Config) -> SeatPlan:
    ssh = Ssh(host, settings.timeouts.heartbeat)
    there = ssh.ask(RemotePlan, SeatSpec(word=word, folder=folder), "plan")
    if there.profile not in profiles.names():
        raise CspError(f"{host} has the profile {there.profile}. Copy it to this machine too.")
    profile = profiles.load(there.profile)
    return SeatPlan(
        seat_id(there.name),
        profile,
        there.command,
        folder=there.folder,
        host=host,
        has_a_locked_keychain=there.has_a_locked_keychain,
    )


def plan_here(spec: SeatSpec) -> RemotePlan:
    """Plan a seat on this machine, at the request of `plan_on` on another."""
    tmux.version()
    try:
        os.chdir(os.path.join(os.path.expanduser("~"), os.path.expanduser(spec.folder)))
    except OSError as error:
        raise CspError(f"Cannot use the folder {error.filename}: {error.strerror}.") from None
    seat = plan.for_seat(spec.word, csp_toml.load())
    return RemotePlan(
        name=seat.name,
        profile=seat.profile.name,
        command=seat.command,
        folder=seat.folder,
        has_a_locked_keychain=desktop.has_a_locked_keychain(),
    )
