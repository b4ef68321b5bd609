"""Background tasks are kept, logged when they fail, and cancelled with their owner."""

import asyncio
import gc

import pytest

from csp.system.tasks import BackgroundTasks, first_finished, start_task


async def fail():
    raise ValueError("broken")


async def wait_for_ever(ended):
    try:
        await asyncio.Future()
    finally:
        ended.append(True)


@pytest.mark.parametrize("log_failure", [True, False])
async def test_a_failure_is_logged_unless_the_caller_reads_it(caplog, log_failure):
    with pytest.raises(ValueError, match="broken"):
        await start_task(fail(), log_failure=log_failure)
    assert ("ValueError: broken" in caplog.text) == log_failure


async def test_a_task_that_nobody_holds_runs_until_its_owner_closes(caplog):
    ended = []
    tasks = BackgroundTasks()
    tasks.start(wait_for_ever(ended))
    await asyncio.sleep(0)
    gc.collect()
    assert not ended
    await tasks.close()
    assert ended
    assert not caplog.text


async def test_the_end_of_a_block_cancels_its_tasks():
    with BackgroundTasks() as tasks:
        task = tasks.start(wait_for_ever([]))
    await tasks.wait()
    assert task.cancelled()


async def test_the_first_to_finish_decides_and_the_others_have_ended_by_then():
    ended = []
    with pytest.raises(ValueError, match="broken"):
        await first_finished(wait_for_ever(ended), fail())
    assert ended
