"""The trial of a proposed skill runs in the sandbox."""

import asyncio
import os
from pathlib import Path

from tests.support.hub import open_gateway
from tests.support.repositories import make_repository

SKILL = """---
name: probe
description: Says what it can do.
---
```sh
touch made-here && echo "wrote in the worktree"
touch {project}/stray
test -e {token} || echo "no token in view"
git log --format=%s
```
"""


async def next_question(gateway, proposing):
    queue = gateway.hub.room.state.approvals.open
    proposing.add_done_callback(lambda _: gateway.hub.publish())
    await gateway.hub.until(lambda: queue or proposing.done())
    assert queue, proposing.result()
    return next(iter(queue.values()))


async def test_a_trial_can_change_only_its_worktree_and_sees_no_token():
    make_repository(Path.cwd())
    async with open_gateway() as gateway:
        await gateway.add("ann")
        text = SKILL.format(project=Path.cwd(), token=gateway.parts.home.tokens / "ann")
        draft = {"kind": "skill", "text": text, "why": "It failed."}
        proposing = asyncio.create_task(gateway.refusal("memory.propose", "ann", **draft))
        trial = await next_question(gateway, proposing)
        assert "in a sandbox" in trial.detail
        await gateway.call("approval.decide", id=trial.id, verdict="allow")
        result = await next_question(gateway, proposing)
        printed = "wrote in the worktree\nno token in view\nFirst"
        assert f"printed:\n{printed}" in result.detail
        assert "stray" not in os.listdir()
        await gateway.call("approval.decide", id=result.id, verdict="deny")
        await proposing
