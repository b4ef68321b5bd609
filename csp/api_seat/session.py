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
from csp.seat.enrollment import Enrollment


class ModelSession:
    def __init__(
        self,
        enrollment: Enrollment,
        model: str,
        resumes: bool,
        tools: SeatTools,
        reporter: Reporter,
        on_added: Callable[[ModelMessage], None],
    ) -> None:
        self._enrollment, self._tools, self._reporter = enrollment, tools, reporter
        self._on_added, self._own_model = on_added, model
        self._briefing: Briefing | None = None
        self.roster: list[str] | None = None  # whom it has been told of
        self._open((resumes and enrollment.last_session()) or None)
        own, other = self.conversation.switch or (model, model)
        try:
            self.client = self._client_for(other if own == model else model)
        except CspError:  # what `/model` chose may be gone
            self.client = self._client_for(model)
        self._reporter.model = str(self.client.endpoint)

    def switch(self, model: str) -> None:
        client = self._client_for(model)
        self.conversation.note_switch(self._own_model, str(client.endpoint))
        self.client, self._reporter.model = client, str(client.endpoint)

    def start_new_conversation(self) -> None:
        self._open(None)
        self._briefing = None
        self.conversation.note_switch(self._own_model, str(self.client.endpoint))

    async def prepare(self) -> None:
        """Get what goes with every request. If the room is closed, a prompt brings it later."""
        if self._briefing is None:
            self._briefing = await asyncio.to_thread(self._enrollment.briefing, True)
            self.roster = self._briefing.roster if self._briefing else self.roster
            await self._tools.refresh()
        size = context_window.size_of(self.conversation.messages)
        own_tools = ModelCall("", tools.OWN if self.client.takes_tools else [], []).overhead
        carries = {
            "workspace": len(self._workspace()),
            "own_tools": own_tools,
            "conversation": size,
        }
        evidence = [f"{self.client.endpoint}, with a window of {self.client.window:,} tokens"]
        self._reporter.change(roster=self.roster, carries=carries, evidence=evidence)

    async def answer(self, prompt: str, on_progress: Callable[[ModelResponse], None]) -> str:
        await self._tools.refresh()
        briefing = self._briefing.text if self._briefing else ""
        turn = ToolLoop(
            self.client,
            self._tools,
            self._reporter,
            self.conversation,
            f"{briefing}\n\n{self._workspace()}".lstrip(),
            self._tools.all,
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
        return f"{own_pane} {self._tools.workspace.in_words()}"

    def _open(self, session: str | None) -> None:
        session = session or os.urandom(8).hex()
        self.conversation = ConversationFile(
            self._enrollment.room.conversations / f"{session}.jsonl"
        )
        self.conversation.on_added = self._on_added
        self._enrollment.remember_session(session)

    def _client_for(self, model: str) -> ModelClient:
        endpoint = providers.find(model, csp_toml.load())
        key = model_factory.key_of(endpoint, self._enrollment.name, self._enrollment.room.name)
        return ModelClient(endpoint, key, self._reporter)
