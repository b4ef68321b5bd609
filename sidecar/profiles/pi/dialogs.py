"""Turn a dialog of one of the user's pi extensions into an approval, and a verdict into its value.

pi itself asks for no permission. A yes-or-no dialog that opens before a built-in tool runs is a
permission request for that tool call. Every other dialog is a question.
"""

import difflib
import re
from typing import Any, NamedTuple

from csp.protocol.approvals import Verdict
from csp.protocol.errors import CspError
from csp.protocol.text import plain
from csp.sidecar.pending_call import PendingCall
from csp.sidecar.profiles.adapter import with_its_diff

# These tools open no dialog themselves, so a dialog is about the permission to run them.
_BUILT_IN_TOOLS = ("bash", "powershell", "read", "edit", "write", "grep", "find", "ls")
_YES = re.compile(r"(?i)\W*(?:yes|allow|approve)(?: once)?\W*")
_NO = re.compile(r"(?i)\W*(?:no|deny|block|reject)\W*")

Value = str | bool | None  # what a dialog returns to its extension. None cancels it


class Dialog(NamedTuple):
    call: PendingCall
    choices: dict[str, Value]  # by label. Empty if the dialog takes any text

    def value_for(self, verdict: Verdict, text: str) -> Value:
        if verdict == "allow":
            return self.choices[_only_label(_YES, self.choices)]
        if verdict == "deny":
            return self.choices.get(_only_label(_NO, self.choices))
        if not self.choices:
            return text
        if text.strip() not in self.choices:
            raise CspError(f"That dialog accepts only these answers: {', '.join(self.choices)}.")
        return self.choices[text.strip()]


def read(report: dict[str, Any]) -> Dialog:
    """Read the extension's report of a dialog."""
    question = plain(str(report.get("title", "")))
    choices: dict[str, Value] = {}
    if report["method"] == "confirm":
        question = f"{question}\n{plain(report.get('body') or '')}".strip()
        choices = {"Yes": True, "No": False}
    elif report["method"] == "select":
        choices = {" ".join(plain(str(option)).split()): option for option in report["body"]}
    if call := _tool_call(report):
        if _only_label(_YES, choices) and _only_label(_NO, choices):
            # With the question among the arguments, a rule cannot answer a different question.
            arguments = call.arguments | {"an extension asks": question}
            return Dialog(call._replace(arguments=arguments), choices)
        question = f"{question}\n{call.detail}"
    asked = {"question": question, "options": [{"label": label} for label in choices]}
    return Dialog(PendingCall(report["id"], "question", {"questions": [asked]}, True), choices)


def _tool_call(report: dict[str, Any]) -> PendingCall | None:
    tool = report.get("tool")
    if not tool or tool["name"] not in _BUILT_IN_TOOLS:
        return None
    arguments = dict(tool["input"])
    if "edits" in arguments:
        arguments["diff"] = "\n".join(map(_diff, arguments.pop("edits")))
    return with_its_diff(PendingCall(report["id"], tool["name"], arguments, True), report["cwd"])


def _diff(edit: dict[str, str]) -> str:
    old = edit["oldText"].split("\n")
    lines = difflib.unified_diff(old, edit["newText"].split("\n"), lineterm="", n=len(old))
    return "\n".join(list(lines)[2:])


def _only_label(pattern: re.Pattern[str], choices: dict[str, Value]) -> str:
    """Return the label that matches, or "" unless there is exactly one."""
    labels = list(filter(pattern.fullmatch, choices))
    return labels[0] if len(labels) == 1 else ""
