"""Play `code-review` on a real repository, in a room with no sockets."""

import re

from csp.gateway.room.runs import reconciler
from csp.git import changes


def start_review(room, folder, seats=None, topic="", **options):
    """`seats` has the folder in which each seat works."""
    run = room.start("code-review", topic=topic, **options)
    ((task, wanted),) = room.room.live.commands.items()
    snapshot = changes.read(wanted, str(folder), seats or {})
    room.do(reconciler.command_ended, run, task, snapshot.model_dump_json(), 0)


def is_a_cross_check(prompt):
    return "N: agree" in prompt


def opinions(prompt, **by_first_word):
    """Answer a cross-check, whose points are numbered in an order that hides their authors."""
    numbers = {word: number for number, word in re.findall(r"^(\d+)\. (\w+)", prompt, re.M)}
    lines = (f"{numbers[w]}: {says.format(**numbers)}" for w, says in by_first_word.items())
    return "\n".join(lines)
