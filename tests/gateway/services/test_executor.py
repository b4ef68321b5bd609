import tempfile

import psutil

from csp.gateway.services.action_runner import execute
from csp.modes.engine.actions import RunCommand
from csp.system.command_runner import MAX_OUTPUT_BYTES
from tests.support.hub import open_gateway
from tests.support.sandbox import until


async def run(*arguments, seconds=60):
    return await execute(RunCommand(list(arguments), {}, "", seconds, False), None)


def has_ended(pid):
    try:
        return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


async def test_both_streams_and_the_status_are_kept_and_nothing_is_left_running():
    output, status = await run("sh", "-c", r"sleep 999 & echo $!; printf '\033[31mred' >&2; exit 7")
    assert (output.split()[1], status) == ("red", 7)
    until(lambda: has_ended(output.split()[0]))


async def test_a_flood_keeps_its_two_ends():
    output, _ = await run("seq", "1000000")
    assert (output[:4], output[-8:], "bytes cut" in output) == ("1\n2\n", "\n1000000", True)
    assert len(output) < MAX_OUTPUT_BYTES + 100


async def test_a_command_that_overruns_has_no_status():
    assert await run("sleep", "999", seconds=0.05) == ("stopped after 0s", None)


async def test_a_command_that_cannot_start_has_no_status():
    output, status = await run("./nothing")
    assert ("could not be started" in output, status) == (True, None)


def test_a_command_ends_when_its_gateway_is_killed(sandbox):
    gateway, pid_file = sandbox.gateway(), sandbox.work / "pid"
    source = "steps: [{run: 'sleep 999 & echo $! > pid; wait'}]"
    sandbox.call("run.start", mode="m", topic="x", source=source, options={"agents": "human"})
    pid = until(lambda: pid_file.exists() and pid_file.read_text().strip())
    until(lambda: len(psutil.Process(gateway.pid).children()) == 2, "the command and its watcher")
    gateway.kill()
    until(lambda: has_ended(pid))


async def test_an_error_that_nothing_expects_fails_the_run_and_does_not_hang_it(monkeypatch):
    async with open_gateway() as gateway:
        await gateway.add("ann")
        monkeypatch.setattr(tempfile, "tempdir", "/no/such/folder")
        await gateway.call("run.start", mode="mine", topic="x", source="steps: [run: 'true']")
        await gateway.hub.until(lambda: not gateway.hub.room.state.runs.open)
        ended = await gateway.call("run.get")
    assert (ended["status"], "/no/such/folder" in ended["reason"]) == ("failed", True)
