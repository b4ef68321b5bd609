"""An agent's draft of a persona or a skill, which takes effect only once the human approves it."""

import asyncio
import contextlib
import os
import tempfile
from collections.abc import Awaitable, Callable
from pathlib import Path

from csp.checks import sandbox, sandbox_rules
from csp.config.csp_toml import names_of
from csp.gateway.room.room import Room
from csp.gateway.services.user_files import UserFiles
from csp.gateway.state.room_state import Seat
from csp.git import repository
from csp.git.runner import Git
from csp.memory import project_files, skill_format, skills
from csp.protocol.errors import Refused
from csp.protocol.memory import MAX_PERSONA_CHARS, ProposeSkill
from csp.protocol.records import Notice
from csp.protocol.text import diff_of, one_line, plain, shorten
from csp.storage import files
from csp.system import command_runner

Ask = Callable[[str, str], Awaitable[object]]  # (summary, detail); it raises if they say no

_TRIAL_SECONDS = 600
_OUTPUT_CHARS = 4000


async def persona(user_files: UserFiles, seat: Seat, draft: ProposeSkill, ask: Ask) -> str:
    if len(draft.text) > MAX_PERSONA_CHARS:
        raise Refused(f"A persona can have {MAX_PERSONA_CHARS:,} characters.")
    file = user_files.memory.persona_file(names_of(seat.id))
    await _write_if_allowed(
        user_files.memory.root, file, draft, ask, f"change its persona, {file.name}"
    )
    return "The human has accepted it. It comes with your next prompt."


async def skill(
    room: Room, user_files: UserFiles, seat: Seat, draft: ProposeSkill, ask: Ask, scratch: Path
) -> str:
    text = _as_a_file(draft)
    try:
        name = skill_format.heading_of(text).name
    except Refused as error:
        raise Refused(f"That is no SKILL.md: {error}.") from None
    if not (script := skill_format.commands_of(text)).strip():
        raise Refused("A skill is tried by running its ```sh blocks, and this has none.")
    root = str(user_files.skills.root)
    checkout = await asyncio.to_thread(repository.inspect, root)
    kind = await asyncio.to_thread(sandbox.available) if room.settings.goals.sandbox else None
    how = "in a sandbox, with the network" if kind else "unconfined"
    warning = f"These commands run as you, {how}, in a scratch worktree of HEAD:"
    await ask(f"try the skill {name}", f"{_why(draft)}\n{warning}\n{script}".rstrip())
    output = await _try(room, Git(root), checkout.head, scratch, name, text, kind)
    report = (
        f"Its commands passed, and printed:\n{output}\n" if output else "Its commands passed.\n"
    )
    file = user_files.skills.file_for(name)
    await _write_if_allowed(
        user_files.memory.root, file, draft, ask, f"register the skill {name}", report
    )
    room.emit(Notice(text=f"Every seat is now offered {seat.id}'s skill {name}, in {file.parent}"))
    return f"Its trial passed, and the human has registered {name}."


async def _try(
    room: Room, git: Git, commit: str, folder: Path, name: str, text: str, kind: sandbox.Kind | None
) -> str:
    files.private_folder(folder.parent)
    await asyncio.to_thread(git, "worktree", "add", "--quiet", "--detach", str(folder), commit)
    try:
        project_files.write(
            folder / skills.IN_A_PROJECT / name / skill_format.FILE_NAME, folder, text
        )
        for script in filter(None, [room.settings.goals.setup, skill_format.commands_of(text)]):
            output, status = await _run(script, git, folder, kind)
            output = shorten(room.files.mask(output), _OUTPUT_CHARS)
            if status != 0:
                raise Refused(f"Its trial failed (status {status}), so it is not kept:\n{output}")
        return output
    finally:
        with contextlib.suppress(Refused):
            await asyncio.to_thread(git, "worktree", "remove", "--force", str(folder))


async def _run(
    script: str, git: Git, folder: Path, kind: sandbox.Kind | None
) -> tuple[str, int | None]:
    as_a_seat = {**os.environ, "CSP_SEAT": "trial"}  # so `csp` refuses to act as the owner
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        command = [command_runner.shell(), "-e", "-c", script]
        if kind:
            before = await asyncio.to_thread(
                sandbox_rules.command_line_for_a_trial, kind, git, folder, Path(scratch)
            )
            command = [*before, *command]
        return await command_runner.execute(command, _TRIAL_SECONDS, str(folder), as_a_seat)


async def _write_if_allowed(
    root: Path, file: Path, draft: ProposeSkill, ask: Ask, summary: str, report: str = ""
) -> None:
    old = project_files.read(file, root)
    new = _as_a_file(draft)
    if old == new:
        raise Refused(f"{file.name} says that already.")
    await ask(summary, f"{_why(draft)}\n{report}{diff_of(str(file.relative_to(root)), old, new)}")
    if project_files.read(file, root) != old:
        raise Refused(
            f"{file.name} was changed meanwhile, so nothing was written. Propose it again."
        )
    project_files.write(file, root, new)


def _as_a_file(draft: ProposeSkill) -> str:
    return plain(draft.text).strip() + "\n"


def _why(draft: ProposeSkill) -> str:
    return f"Its reason: {one_line(draft.why, 500)}"
