"""An agent's draft of a persona or a skill, which takes effect only once the human approves it."""

import asyncio
import contextlib
import os
import tempfile
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path

from csp.checks import sandbox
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


@dataclass
class Proposal:
    """One draft, with the seat that offers it and a way to ask the human."""

    room: Room
    user_files: UserFiles
    seat: Seat
    draft: ProposeSkill
    ask: Ask

    @property
    def _text(self) -> str:
        return plain(self.draft.text).strip() + "\n"

    async def change_persona(self) -> str:
        if len(self.draft.text) > MAX_PERSONA_CHARS:
            raise Refused(f"A persona file can have {MAX_PERSONA_CHARS:,} characters at most.")
        file = self.user_files.memory.persona_file(names_of(self.seat.id))
        await self._write_if_allowed(file, f"change its persona file, {file.name}")
        return "The human has accepted it. It comes with your next prompt."

    async def add_skill(self, scratch: Path) -> str:
        try:
            name = skill_format.heading_of(self._text).name
        except Refused as error:
            raise Refused(f"That is not a valid SKILL.md: {error}.") from None
        output = await self._try(name, scratch)
        report = "Its commands passed" + (f", and printed:\n{output}" if output else ".")
        file = self.user_files.skills.file_for(name)
        await self._write_if_allowed(file, f"register the skill {name}", f"{report}\n")
        text = f"Every seat is now offered {self.seat.id}'s skill {name}, in {file.parent}"
        self.room.emit(Notice(text=text))
        return f"Its trial passed, and the human has registered {name}."

    async def _try(self, name: str, folder: Path) -> str:
        """Run the skill's commands in a new worktree, if the human allows. Return their output."""
        if not (script := skill_format.commands_of(self._text)).strip():
            raise Refused("A skill is tried by running its ```sh blocks, and this has none.")
        git = Git(str(self.user_files.skills.root))
        head = (await asyncio.to_thread(repository.inspect, str(self.user_files.skills.root))).head
        settings = self.room.settings.goals
        kind = await asyncio.to_thread(sandbox.available) if settings.sandbox else None
        how = "in a sandbox, with the network" if kind else "with no sandbox"
        warning = f"These commands run as you, {how}, in a scratch worktree of HEAD:"
        await self._ask(f"try the skill {name}", f"{warning}\n{script}".rstrip())
        files.private_folder(folder.parent)
        await asyncio.to_thread(git, "worktree", "add", "--quiet", "--detach", str(folder), head)
        try:
            file = folder / skills.IN_A_PROJECT / name / skill_format.FILE_NAME
            project_files.write(file, folder, self._text)
            for command in filter(None, [settings.setup, script]):
                output, status = await _run(command, git, folder, kind)
                output = shorten(self.room.files.mask(output), _OUTPUT_CHARS)
                if status != 0:
                    cause = f"Its trial failed (status {status}), so it is not kept:"
                    raise Refused(f"{cause}\n{output}")
            return output
        finally:
            with contextlib.suppress(Refused):
                await asyncio.to_thread(git, "worktree", "remove", "--force", str(folder))

    async def _write_if_allowed(self, file: Path, summary: str, report: str = "") -> None:
        root = self.user_files.memory.root
        old = project_files.read(file, root)
        if old == self._text:
            raise Refused(f"{file.name} already has that text.")
        await self._ask(summary, report + diff_of(str(file.relative_to(root)), old, self._text))
        if project_files.read(file, root) != old:
            cause = f"{file.name} was changed meanwhile, so nothing was written."
            raise Refused(f"{cause} Propose it again.")
        project_files.write(file, root, self._text)

    async def _ask(self, summary: str, detail: str) -> None:
        await self.ask(summary, f"Its reason: {one_line(self.draft.why, 500)}\n{detail}")


async def _run(
    script: str, git: Git, folder: Path, kind: sandbox.Kind | None
) -> tuple[str, int | None]:
    from csp.checks import sandbox_rules  # slow to load, and few rooms try a skill

    as_a_seat = {**os.environ, "CSP_SEAT": "trial"}  # so `csp` refuses to act as the owner
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        command = [command_runner.shell(), "-e", "-c", script]
        if kind:
            before = await asyncio.to_thread(
                sandbox_rules.command_line_for_a_trial, kind, git, folder, Path(scratch)
            )
            command = [*before, *command]
        return await command_runner.execute(command, _TRIAL_SECONDS, str(folder), as_a_seat)
