"""A seat whose agent speaks ACP, in a real room, with a scripted agent."""

import json

import pytest

from tests.support.sandbox import script_command

BRIEFING = "in a group chat"


class Agent:
    def __init__(self, sandbox):
        self._sandbox = sandbox
        self._log = sandbox.write("agent/log", "")
        self.seat = "ann=acp:" + script_command("acp_agent.py", self._log.parent)

    def set_fault(self, name):
        self._sandbox.write("agent/fault", name)

    def calls(self, method):
        messages = map(json.loads, self._log.read_text().splitlines())
        return [message["params"] for message in messages if message.get("method") == method]

    def prompts(self):
        return [call["prompt"][0]["text"] for call in self.calls("session/prompt")]


@pytest.fixture
def agent(sandbox):
    return Agent(sandbox)


def next_approval(sandbox):
    return sandbox.until(lambda: sandbox.call("approval.list")["approvals"], "an approval")[0]


def decide(sandbox, verdict, text=""):
    sandbox.call("approval.decide", id=next_approval(sandbox)["id"], verdict=verdict, text=text)


def reply_to(sandbox, seq):
    sandbox.await_delivery(seq, "ann", "answered")
    return sandbox.call("message.get", seq=seq)["replies"][0]["content"]


def tokens_used(sandbox):
    used = sandbox.call("usage.get")["seats"]["ann"]
    return used["input_tokens"], used["output_tokens"], used["estimated"]


def await_detail(sandbox, words):
    sandbox.until(lambda: words in sandbox.seat("ann")["detail"], words)


def test_a_conversation_is_exact_and_is_briefed_again_after_a_compaction(sandbox, agent):
    sandbox.up(agent.seat)
    assert sandbox.ask("hello") == {"ann": "**Hello**\tyou"}
    sandbox.ask("again")
    assert tokens_used(sandbox) == (1800, 44, False)
    for word in ("compact", "after"):
        sandbox.ask(word)

    assert [BRIEFING in prompt for prompt in agent.prompts()] == [True, False, False, True]
    (server,) = agent.calls("session/new")[0]["mcpServers"]
    assert server["name"] == "csp"
    assert tokens_used(sandbox) == (3600, 80, True)  # agents do not report a compaction's tokens
    sandbox.pane("ann").see("Shorter now.")


def test_requests_and_questions_are_answered_in_the_room_or_the_pane(sandbox, agent):
    sandbox.up(agent.seat)
    pane = sandbox.pane("ann")
    seq = sandbox.send("edit")
    assert "-1\n+2" in next_approval(sandbox)["detail"]
    decide(sandbox, "allow")
    assert reply_to(sandbox, seq) == "I will edit.\n\nYou chose once."

    seq = sandbox.send("edit")
    decide(sandbox, "deny", "Not that file")
    assert reply_to(sandbox, seq).endswith("You chose no.")
    sandbox.until(lambda: "Not that file" in agent.prompts()[-1], "the reason")

    seq = sandbox.send("form")
    pane.see("2. Blue")
    pane.enter("/answer 2")
    sandbox.until(lambda: "size" in next_approval(sandbox)["summary"], "the second question")
    decide(sandbox, "answer", "large")
    assert "not a valid integer" in next_approval(sandbox)["summary"]
    decide(sandbox, "answer", "7")
    assert json.loads(reply_to(sandbox, seq))["content"] == {"colour": "b", "size": 7}


def test_an_urgent_message_cancels_a_turn_and_withdraws_its_request(sandbox, agent):
    sandbox.up(agent.seat)
    first = sandbox.send("ramble")
    sandbox.pane("ann").see("On and on")
    second = sandbox.call("message.send", content="edit", urgent=True)["seq"]
    sandbox.await_delivery(first, "ann", "cancelled")
    next_approval(sandbox)
    third = sandbox.call("message.send", content="hello", urgent=True)["seq"]

    sandbox.await_delivery(second, "ann", "cancelled")
    assert reply_to(sandbox, third) == "**Hello**\tyou"
    assert sandbox.call("approval.list")["approvals"] == []
    assert len(agent.calls("initialize")) == 1


def test_an_agent_that_crashes_or_hangs_comes_back_in_its_conversation(sandbox, agent):
    sandbox.configure("[timeouts]\nsilence = 1\n")
    sandbox.up(agent.seat)
    sandbox.await_delivery(sandbox.send("crash"), "ann", "failed", "status 1. It last printed: out")
    hanging = sandbox.send("hang")
    await_detail(sandbox, "it has sent nothing")
    urgent = sandbox.call("message.send", content="hello", urgent=True)["seq"]

    sandbox.await_delivery(hanging, "ann", "cancelled")
    assert reply_to(sandbox, urgent) == "**Hello**\tyou"
    assert (len(agent.calls("session/new")), len(agent.calls("session/load"))) == (1, 2)
    assert len({call["sessionId"] for call in agent.calls("session/prompt")}) == 1


def test_a_conversation_outlasts_the_room_if_the_agent_can_resume(sandbox, agent):
    sandbox.up(agent.seat)
    sandbox.csp("down")
    sandbox.up()
    sandbox.pane("ann").see("An earlier reply.")
    assert sandbox.ask("hello") == {"ann": "**Hello**\tyou"}

    agent.set_fault("no-resume")
    sandbox.pane("ann").enter("/restart")
    sandbox.pane("ann").see("This agent cannot resume a conversation.")
    sandbox.until(lambda: len(agent.calls("session/new")) == 2, "a new conversation")


def test_mail_waits_for_an_agent_that_cannot_start_and_the_cause_is_shown(sandbox, agent):
    sandbox.configure("[timeouts]\nstart = 4\n")
    agent.set_fault("login")
    sandbox.up(agent.seat, wait=False)
    await_detail(sandbox, "needs a login. Run it in another terminal, and sign in. It offers: Run")
    seq = sandbox.send("hello")
    for fault, words in {
        "version": "speaks version 99 of ACP",
        "exit": "exited with status 1. It last printed: unknown command: acp",
        "flood": "prints text that is not ACP",
        "junk": "starts it in ACP mode. It last printed: Welcome!",
    }.items():
        agent.set_fault(fault)
        sandbox.pane("ann").enter("/restart")
        await_detail(sandbox, words)
        assert sandbox.message(seq)["deliveries"] == {"ann": "held"}

    agent.set_fault("")
    sandbox.pane("ann").enter("/restart")
    assert reply_to(sandbox, seq) == "**Hello**\tyou"


def test_a_message_that_is_refused_for_want_of_a_login_goes_in_after_it(sandbox, agent):
    sandbox.up(agent.seat)
    agent.set_fault("login")
    seq = sandbox.send("hello")
    await_detail(sandbox, "needs a login")
    agent.set_fault("")
    assert reply_to(sandbox, seq) == "**Hello**\tyou"


def test_the_check_of_a_profile_tries_what_an_acp_agent_can_do(sandbox, agent):
    sandbox.configure("[timeouts]\npaste = 2\n")
    lines = sandbox.csp("profiles", "check", agent.seat).stdout.splitlines()
    tried = [line.split()[1] for line in lines if line.startswith(("ok", "note"))]
    assert tried == ["ready", "receipt", "reply", "long", "usage", "interrupt", "resume"]
