"""Put an agent's permission requests and forms to the human, and give it the answers."""

import asyncio
import contextlib
from typing import Any

from acp import schema

from csp.acp_seat import dialogs
from csp.acp_seat.transcript import ToolCall
from csp.protocol.approvals import ApprovalRequest
from csp.seat.turn_loop import Decision, TurnLoop
from csp.system.tasks import start_task

FormResponse = schema.AcceptElicitationResponse | schema.DeclineElicitationResponse


class Human:
    def __init__(self, turns: TurnLoop) -> None:
        self._turns = turns
        self._dialogs: set[asyncio.Task[Decision]] = set()

    @property
    def is_being_asked(self) -> bool:
        return bool(self._dialogs)

    def withdraw_all(self) -> None:
        for dialog in self._dialogs:
            dialog.cancel()

    async def permit(
        self, call: ToolCall, options: list[schema.PermissionOption]
    ) -> schema.AllowedOutcome | schema.DeniedOutcome:
        decision = await self._ask(dialogs.for_permission(call, options))
        if decision and (chosen := dialogs.chosen_option(options, decision)):
            return schema.AllowedOutcome(outcome="selected", option_id=chosen)
        return schema.DeniedOutcome(outcome="cancelled")

    async def fill_in(self, message: str, form: schema.ElicitationSchema | None) -> FormResponse:
        """Ask one question for each field. A form without fields is a yes or a no."""
        declined = schema.DeclineElicitationResponse(action="decline")
        if form is None:
            return declined
        if not form.properties:
            decision = await self._ask(dialogs.for_confirmation(message))
            if decision is None or decision.verdict == "deny":
                return declined
        answers = {}
        for name, field in (form.properties or {}).items():
            if (value := await self._ask_for_field(message, name, field)) is None:
                return declined
            answers[name] = value
        return schema.AcceptElicitationResponse(action="accept", content=answers)

    async def _ask_for_field(self, message: str, name: str, field: Any) -> dialogs.Answer | None:
        question = dialogs.for_field(message, name, field)
        while (decision := await self._ask(question)) and decision.verdict == "answer":
            with contextlib.suppress(ValueError):
                return dialogs.value_of(field, decision.text)
            again = f"That is not a valid {field.type}. {message}"
            question = dialogs.for_field(again, name, field)
        return None

    async def _ask(self, request: ApprovalRequest) -> Decision | None:
        """Return the decision, or None if the request is withdrawn first."""
        dialog = start_task(self._turns.show_dialog(request))
        self._dialogs.add(dialog)
        try:
            await asyncio.wait([dialog])
        finally:
            dialog.cancel()
            self._dialogs.remove(dialog)
        if dialog.cancelled():
            return None
        decision = dialog.result()
        # ACP cannot carry a reason. If it was given in the chat, the room sends it as a message.
        if decision.verdict == "deny" and decision.text and decision.is_from_the_pane:
            self._turns.enter(f"I denied your last request: {decision.text}")
        return decision
