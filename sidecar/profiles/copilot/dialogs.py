"""Follow what one Copilot CLI session asks the human, and write the answers. No I/O.

Keys answer a permission request. The extension answers a question or a plan.
"""

from typing import Any

from csp.protocol.approvals import Verdict
from csp.sidecar.pending_call import PendingCall

_QUESTION = "ask_user"
_PLAN = "exit_plan_mode"
_CLOSING = ("permission.completed", "elicitation.completed", "exit_plan_mode.completed")
EVENTS = (*_CLOSING, "elicitation.requested", "exit_plan_mode.requested")  # from the extension
# The fields of a permission request that say nothing about what would be done.
_NO_EFFECT = (
    "kind",
    "toolCallId",
    "toolTitle",
    "intention",
    "commandIdentifiers",
    "canOfferSessionApproval",
    "newFileContents",
    "fileEdits",
    "assistedApproval",
    "_permissionRequestSessionId",
)
_OUR_NAMES = {"fullCommandText": "command", "fileName": "path"}


class OpenDialogs:
    def __init__(self) -> None:
        self.calls: dict[str, PendingCall] = {}  # oldest first
        self._closed: set[str] = set()  # the extension can report that before the request is read
        self._fields: dict[str, dict[str, Any]] = {}  # of each question's form

    def read(self, entry: dict[str, Any]) -> None:
        kind = entry["type"]
        facts = entry["data"]
        request = facts.get("requestId", "")
        if kind in _CLOSING:
            self._closed.add(request)
            self.calls.pop(request, None)
            self._fields.pop(request, None)
        elif request in self._closed:
            return
        elif kind == "permission.requested" and not facts.get("resolvedByHook"):
            self.calls[request] = _permission(facts)
        elif kind == "elicitation.requested":
            self._fields[request] = facts.get("requestedSchema", {}).get("properties", {})
            self.calls[request] = _question(request, facts["message"], self._fields[request])
        elif kind == "exit_plan_mode.requested":
            plan = f"{facts['summary']}\n\n{facts['planContent']}".strip()
            self.calls[request] = PendingCall(request, _PLAN, {"plan": plan}, is_answerable=True)

    def answer(self, call: PendingCall, verdict: Verdict, text: str) -> tuple[str, dict[str, Any]]:
        """Return the extension's action for this decision, and its parameters."""
        if call.tool == _PLAN:
            # Its recommended action is autopilot, which the human has not agreed to.
            accepted = {"approved": True, "selectedAction": "interactive"}
            response = accepted if verdict == "allow" else {"approved": False, "feedback": text}
            return "decide_plan", {"requestId": call.id, "response": response}
        result: dict[str, Any] = {"action": "decline"}
        if verdict != "deny":
            pairs = zip(self._fields[call.id].items(), call.answers_in(text), strict=True)
            content = {name: _value(field, answer) for (name, field), answer in pairs}
            result = {"action": "accept", "content": content}
        return "answer", {"requestId": call.id, "result": result}


def _permission(facts: dict[str, Any]) -> PendingCall:
    """`promptRequest` is what the dialog asks. It may ask only about a path that a command uses."""
    asked = facts.get("promptRequest") or facts["permissionRequest"]
    tool = "shell" if asked["kind"] == "commands" else asked["kind"]
    arguments = {_OUR_NAMES.get(key, key): asked[key] for key in asked if key not in _NO_EFFECT}
    if command := facts["permissionRequest"].get("fullCommandText"):
        arguments["command"] = command
    return PendingCall(facts["requestId"], tool, arguments)


def _question(request: str, message: str, fields: dict[str, Any]) -> PendingCall:
    """Make each field of the form a question. A form without fields is answered in the pane."""
    questions: list[dict[str, Any]] = []
    for name, field in fields.items():
        label = field.get("title", name)
        questions.append(
            {
                "question": f"{label}:" if questions else f"{message}\n{label}:",
                "options": [{"label": choice} for choice in _choices(field)],
                "multiple": field.get("type") == "array",
            }
        )
    if len(questions) == 1:
        questions[0]["question"] = message
    return PendingCall(request, _QUESTION, {"questions": questions}, is_answerable=bool(fields))


def _choices(field: dict[str, Any]) -> dict[str, Any]:
    """Return the value of each choice by its label."""
    if field.get("type") == "boolean":
        return {"Yes": True, "No": False}
    field = field.get("items", field)
    if titled := field.get("oneOf") or field.get("anyOf"):
        return {choice["title"]: choice["const"] for choice in titled}
    values = field.get("enum", [])
    return dict(zip(field.get("enumNames") or values, values, strict=False))


def _value(field: dict[str, Any], answer: str) -> Any:
    """Convert the human's words to the field's type, or raise ValueError."""
    choices = {label.lower(): value for label, value in _choices(field).items()}
    match field.get("type"):
        case "array":
            words = [word.strip() for word in answer.split(",")]
            return [choices.get(word.lower(), word) for word in words]
        case "boolean" if answer.lower() not in choices:
            raise ValueError(f"The answer must be Yes or No, and not {answer!r}.")
        case "integer" | "number":
            return int(answer) if answer.lstrip("-").isdigit() else float(answer)
    return choices.get(answer.lower(), answer)
