"""What an API seat thinks with: its model, its conversation and its briefing."""

import asyncio
import os
from collections.abc import Callable

from pydantic_ai.messages import ModelMessage, ModelResponse

from csp.api_seat import context_window, model_factory, tools
from csp.api_seat.conversation import ConversationFile
from csp.api_seat.model_client import ModelCall, ModelClient
from csp.api_seat.reporter import Reporter
from csp.api_seat.tool_loop import ToolLoop
from csp.api_seat.tools import SeatTools
from csp.config import csp_toml, providers
from csp.protocol.errors import CspError
from csp.protocol.sidecar import Briefing
from csp.sidecar.enrollment import Enrollment


class ModelSession:
    def __init__(
        self,
        enrolment: Enrollment,
        model: str,
        resumes: bool,
        tools: SeatTools,
        reporter: Reporter,
        on_added: Callable[[ModelMessage], None],
    ) -> None:
        self._enrolment, self._toolkit, self._reporter = enrolment, tools, reporter
        self._on_added, self._own_model = on_added, model
        self._briefing: Briefing | None = None
        self.roster: list[str] | None = None  # whom it has been told of
        self._open((resumes and enrolment.last_session()) or None)
        own, other = self.conversation.switch or (model, model)
        try:
            self.speaker = self._speaker_for(other if own == model else model)
        except CspError:  # what `/model` chose may be gone
            self.speaker = self._speaker_for(model)
        self._reporter.model = str(self.speaker.endpoint)

    def switch(self, model: str) -> None:
        speaker = self._speaker_for(model)
        self.conversation.note_switch(self._own_model, str(speaker.endpoint))
        self.speaker, self._reporter.model = speaker, str(speaker.endpoint)

    def start_anew(self) -> None:
        self._open(None)
        self._briefing = None
        self.conversation.note_switch(self._own_model, str(self.speaker.endpoint))

    async def prepare(self) -> None:
        """Get what goes with every request. If the room is closed, a prompt brings it later."""
        if self._briefing is None:
            self._briefing = await asyncio.to_thread(self._enrolment.briefing, True)
            self.roster = self._briefing.roster if self._briefing else self.roster
            await self._toolkit.refresh()
        size = context_window.size_of(self.conversation.messages)
        own_tools = ModelCall("", tools.OWN if self.speaker.takes_tools else [], []).overhead
        carries = {
            "workspace": len(self._workspace()),
            "own_tools": own_tools,
            "conversation": size,
        }
        evidence = [f"{self.speaker.endpoint}, with a window of {self.speaker.window:,} tokens"]
        self._reporter.change(roster=self.roster, carries=carries, evidence=evidence)

    async def answer(self, prompt: str, on_progress: Callable[[ModelResponse], None]) -> str:
        await self._toolkit.refresh()
        briefing = self._briefing.text if self._briefing else ""
        turn = ToolLoop(
            self.speaker,
            self._toolkit,
            self._reporter,
            self.conversation,
            f"{briefing}\n\n{self._workspace()}".lstrip(),
            self._toolkit.all,
            prompt,
            on_progress,
        )
        try:
            return await turn.take()
        finally:
            if turn.has_summarised:  # and with it any news of its instructions
                self._briefing = None

    def _workspace(self) -> str:
        own_pane = "A message with no [from NAME] was typed in your own pane, by your user."
        return f"{own_pane} {self._toolkit.bench.in_words()}"

    def _open(self, session: str | None) -> None:
        session = session or os.urandom(8).hex()
        self.conversation = ConversationFile(
            self._enrolment.room.conversations / f"{session}.jsonl"
        )
        self.conversation.on_added = self._on_added
        self._enrolment.remember_session(session)

    def _speaker_for(self, model: str) -> ModelClient:
        endpoint = providers.find(model, csp_toml.load())
        key = model_factory.key_of(endpoint, self._enrolment.name, self._enrolment.room.name)
        return ModelClient(endpoint, key, self._reporter)
