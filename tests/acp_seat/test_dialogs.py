"""What the human is shown for an agent's request, and what the agent is told."""

import pytest
from acp import schema

from csp.acp_seat import dialogs
from csp.acp_seat.transcript import ToolCall
from csp.protocol.approvals import MAX_DETAIL_CHARS
from csp.seat.turn_loop import Decision


def options(*kinds):
    return [
        schema.PermissionOption(option_id=f"id{number}", name=f"Way {number}", kind=kind)
        for number, kind in enumerate(kinds)
    ]


USUAL = options("allow_always", "allow_once", "reject_always", "reject_once")


def call(**fields):
    return ToolCall(tool_call_id="c", title="Do it", **fields)


@pytest.mark.parametrize(("verdict", "chosen"), [("allow", "id1"), ("deny", "id3")])
def test_an_answer_counts_once(verdict, chosen):
    assert dialogs.chosen_option(USUAL, Decision(verdict)) == chosen


def test_a_denial_is_a_cancellation_if_the_only_option_denies_for_ever():
    assert dialogs.chosen_option(options("reject_always"), Decision("deny")) is None


@pytest.mark.parametrize("kinds", [["allow_always"], ["allow_once", "allow_once"]])
def test_a_lasting_or_an_unclear_permission_must_be_chosen_by_its_name(kinds):
    request = dialogs.for_permission(call(), options(*kinds))
    assert (request.kind, request.verdicts) == ("question", ["answer", "deny"])
    decision = Decision("answer", request.options[-1])
    assert dialogs.chosen_option(options(*kinds), decision) == f"id{len(kinds) - 1}"


def test_every_argument_is_shown_so_that_a_rule_covers_no_other_call():
    asked = call(kind="execute", raw_input={"command": "rm -r build", "env": {"A": "1"}})
    request = dialogs.for_permission(asked, USUAL)
    assert request.detail == 'rm -r build\nenv: {"A": "1"}\ntitle: Do it'
    assert request.tool == "execute"


@pytest.mark.parametrize(
    ("kind", "title", "arguments", "summary"),
    [
        ("execute", "Stub", {"command": "touch x", "commands": ["touch x"]}, "touch x"),
        ("execute", "touch x (Stub)", {"command": "touch x", "description": "Stub"}, "touch x"),
        ("execute", "Stub", {"command": ["sh", "-c", "touch x"]}, "sh -c 'touch x'"),
        ("execute", "touch x", {}, "touch x"),
        (None, "Stub", {"command": "touch x"}, "touch x"),
        ("other", "ssh_run", {"command": "touch x"}, "touch x (ssh_run)"),
    ],
)
def test_the_summary_is_the_command_whatever_the_title_says(kind, title, arguments, summary):
    asked = ToolCall(tool_call_id="c", kind=kind, title=title, raw_input=arguments)
    assert dialogs.for_permission(asked, USUAL).summary == summary


def test_a_file_that_is_named_only_as_a_location_is_shown():
    asked = call(kind="delete", locations=[schema.ToolCallLocation(path="/p/a.py")])
    assert dialogs.for_permission(asked, USUAL).detail == "Do it\npath: /p/a.py"


def test_a_huge_request_is_cut_so_that_it_reaches_the_room_and_gets_no_rule():
    request = dialogs.for_permission(call(kind="execute", raw_input="x" * 200_000), USUAL)
    assert len(request.detail) <= MAX_DETAIL_CHARS
    assert request.tool == ""


def test_half_an_emoji_and_escape_sequences_do_not_leave_the_seat():
    odd = "a\x1b[2J \ud83d"
    ways = [schema.PermissionOption(option_id="id", name=odd, kind="allow_always")]
    request = dialogs.for_permission(ToolCall(tool_call_id="c", title=odd), ways)
    assert "u001b" not in request.model_dump_json()
    assert dialogs.chosen_option(ways, Decision("answer", request.read_answer("1", "a1"))) == "id"


def test_no_rule_can_be_made_for_a_tool_of_an_unknown_kind():
    assert dialogs.for_permission(call(kind="other"), USUAL).tool == ""


def test_an_edit_without_its_change_says_so():
    assert "has not said what" in dialogs.for_permission(call(kind="edit"), USUAL).detail


SEVERAL = {"type": "array", "items": {"type": "string", "enum": ["a", "b", "c"]}}


def field(described):
    return schema.ElicitationSchema.model_validate({"properties": {"x": described}}).properties["x"]


@pytest.mark.parametrize(
    ("described", "text", "value"),
    [
        ({"type": "string"}, "any words", "any words"),
        ({"type": "boolean"}, "No", False),
        ({"type": "number"}, "1.5", 1.5),
        (SEVERAL, "a, c", ["a", "c"]),
    ],
)
def test_an_answer_gets_the_type_of_its_field(described, text, value):
    answer = dialogs.for_field("Which?", "x", field(described)).read_answer(text, "a1")
    assert dialogs.value_of(field(described), answer) == value


def test_a_field_of_an_unknown_type_can_only_be_denied():
    assert dialogs.for_field("Which?", "x", field({"type": "_date"})).verdicts == ["deny"]


def test_a_number_that_json_lacks_is_refused():
    with pytest.raises(ValueError, match="nan"):
        dialogs.value_of(field({"type": "number"}), "nan")


def test_an_option_that_is_not_offered_is_refused():
    with pytest.raises(ValueError, match="a, z"):
        dialogs.value_of(field(SEVERAL), "a, z")
