"""What counts as a hang, and what is only slow."""

import subprocess
import sys

import pytest

from csp.storage.home import RoomHome
from csp.system import liveness, watchdog
from csp.system.watchdog import CHECK_SECONDS, HANG_SECONDS, Sample, Silence, Watchdog
from tests.support.sandbox import until

BLOCKED = """
import asyncio, time
from csp.storage import home
from csp.system import liveness

async def main():
    with liveness.SignOfLife(home.RoomHome("shop"), "seat-ann") as sign:
        task = asyncio.create_task(sign.keep_giving())
        await asyncio.sleep(0)
        print(flush=True)
        time.sleep(600)

asyncio.run(main())
"""


def seconds_until_a_hang(look_number):
    """Return None if 300 such looks are no hang."""
    silence = Silence(look_number(0))
    for number in range(1, 300):
        silence.note(look_number(number))
        if silence.seconds >= HANG_SECONDS:
            return number * CHECK_SECONDS
    return None


@pytest.mark.parametrize(
    "look_number",
    [
        lambda n: Sample(sign=7, cpu_seconds=1, is_stopped=True),
        lambda n: Sample(sign=0, cpu_seconds=1, is_stopped=True),
        lambda n: Sample(sign=7, cpu_seconds=n * 0.001),
        lambda n: Sample(sign=7, cpu_seconds=n * 1.5, awaits_the_machine=True),
    ],
    ids=["stopped", "stopped as it starts", "blocked", "spinning"],
)
def test_a_hang_is_found_in_nine_seconds(look_number):
    assert seconds_until_a_hang(look_number) == 9


@pytest.mark.parametrize(
    "look_number",
    [
        lambda n: Sample(sign=1 + n // 2, cpu_seconds=1),
        lambda n: Sample(sign=0, cpu_seconds=n * 1.5),
        lambda n: Sample(sign=0, cpu_seconds=1),
        lambda n: Sample(sign=1 + n // 30, cpu_seconds=n * 0.1),
        lambda n: Sample(sign=7, cpu_seconds=1, awaits_the_machine=True),
        lambda n: Sample(sign=1 + n // 4, cpu_seconds=1, is_stopped=n % 4 > 0),
    ],
    ids=["idle", "a long replay", "on standby", "a busy machine", "a slow disk", "short stops"],
)
def test_what_is_only_slow_is_no_hang(look_number):
    assert seconds_until_a_hang(look_number) is None


def test_a_process_whose_loop_is_blocked_is_ended():
    room = RoomHome("shop")
    with subprocess.Popen([sys.executable, "-c", BLOCKED], stdout=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            assert until(Watchdog(room).check) == ["seat-ann"]
            assert process.wait() == -9
        finally:
            process.kill()
    assert liveness.watched(room) == []
    assert watchdog.notice_of("seat-ann") == "The sidecar of ann hung, and was restarted."


def test_a_pid_that_a_dead_process_left_behind_is_not_watched():
    room = RoomHome("shop")
    (room.path / "alive").mkdir(parents=True)
    (room.path / "alive" / "gateway.1").touch()
    assert liveness.watched(room) == []
