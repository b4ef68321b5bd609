"""A scripted agent that speaks ACP. It uses no SDK, so it checks CSP's side of the wire.

usage: acp_agent.py FOLDER

It logs each message that it gets to FOLDER/log. If FOLDER/fault exists, that names what goes wrong
at its start: `login`, `version`, `junk`, `flood`, `exit` or `no-resume`. The last word of a prompt
names the method of `Turns` that answers it.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

FOLDER = Path(sys.argv[1])
OPTIONS = [
    {"optionId": "always", "name": "Always", "kind": "allow_always"},
    {"optionId": "once", "name": "Once", "kind": "allow_once"},
    {"optionId": "no", "name": "No", "kind": "reject_once"},
]


def fault():
    return (FOLDER / "fault").read_text() if (FOLDER / "fault").exists() else ""


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def receive():
    line = sys.stdin.readline() or sys.exit()
    with (FOLDER / "log").open("a") as log:
        log.write(line)
    return json.loads(line)


class Turns:
    def __init__(self, session):
        self.session = session
        self.context = 100
        self.output_tokens = 26

    def update(self, kind, /, **fields):
        update = {"sessionUpdate": kind, **fields}
        send(method="session/update", params={"sessionId": self.session, "update": update})

    def say(self, *chunks):
        for text in chunks:
            self.update("agent_message_chunk", content={"type": "text", "text": text})

    def request(self, method, **params):
        send(id="ours", method=method, params={"sessionId": self.session, **params})
        while (message := receive()).get("id") != "ours":
            pass
        return message["result"]

    def answer(self, prompt):
        self.context += 100
        stop_reason = getattr(self, prompt.split()[-1], self.hello)()
        self.update("usage_update", used=self.context, size=9000)
        output = self.output_tokens
        self.output_tokens = 18  # a count that falls shows that it is no running total
        usage = {"inputTokens": 900, "outputTokens": output, "totalTokens": 900 + output}
        return {"stopReason": stop_reason or "end_turn", "usage": usage}

    def hello(self):
        print("a line of its own log", flush=True)
        self.say("**Hel", "lo**\tyou")

    def edit(self):
        self.say("I will edit.")
        diff = {"type": "diff", "path": os.path.abspath("a.py"), "oldText": "1", "newText": "2"}
        self.update("tool_call", toolCallId="c", title="Edit a.py", kind="edit", content=[diff])
        asked = {"toolCall": {"toolCallId": "c"}, "options": OPTIONS}
        outcome = self.request("session/request_permission", **asked)["outcome"]
        if outcome["outcome"] == "cancelled":
            return "cancelled"
        status = "completed" if outcome["optionId"] == "once" else "failed"
        self.update("tool_call_update", toolCallId="c", status=status)
        return self.say(f"You chose {outcome['optionId']}.")

    def form(self):
        colours = [{"const": "r", "title": "Red"}, {"const": "b", "title": "Blue"}]
        fields = {"colour": {"type": "string", "oneOf": colours}, "size": {"type": "integer"}}
        asked = {"mode": "form", "message": "Which?", "requestedSchema": {"properties": fields}}
        self.say(json.dumps(self.request("elicitation/create", **asked)))

    def compact(self):
        self.context = 50
        self.say("Shorter now.")

    def ramble(self):
        self.say("On and on ")
        while receive().get("method") != "session/cancel":
            pass
        return "cancelled"

    def insist(self):
        """Ask for permission just as the turn is cancelled."""
        self.ramble()
        return self.edit()

    def twice(self):
        """Ask for two permissions at once."""
        for name in "ab":
            asked = {"toolCall": {"toolCallId": name, "title": name}, "options": OPTIONS}
            params = {"sessionId": self.session, **asked}
            send(id=name, method="session/request_permission", params=params)
        for answer in (receive(), receive()):
            self.say(f"{answer['id']}={answer['result']['outcome']['optionId']} ")

    def hang(self):
        while True:
            receive()

    def crash(self):
        subprocess.Popen(["sleep", "600"])  # it keeps the pipes open
        sys.exit("out of memory")

    def fail(self):
        self.say("Half a reply")
        sys.exit("out of memory")


def start():
    if fault() == "exit":
        sys.exit("unknown command: acp")
    while fault() == "flood":
        print("y")
    if fault() == "junk":
        print("Welcome! Type your question.", flush=True)
        sys.stdin.read()
    return {
        "protocolVersion": 99 if fault() == "version" else 1,
        "agentCapabilities": {"loadSession": fault() != "no-resume"},
        "authMethods": [{"id": "web", "name": "Run `agent login`"}],
        "agentInfo": {"name": "scripted", "version": "1.0"},
    }


def main():
    while True:
        match receive():
            case {"id": number, "method": "initialize"}:
                send(id=number, result=start())
            case {"id": number, "params": params} if fault() == "login":
                Turns(params.get("sessionId", "")).update(
                    "available_commands_update", availableCommands=[]
                )
                send(id=number, error={"code": -32000, "message": "Authentication required"})
            case {"id": number, "method": "session/new"}:
                turns = Turns(os.urandom(4).hex())
                send(id=number, result={"sessionId": turns.session})
            case {"id": number, "method": "session/load", "params": params}:
                turns = Turns(params["sessionId"])
                for index in range(200):
                    old = {"type": "text", "text": f"Reply {index}."}
                    turns.update("agent_message_chunk", messageId=str(index), content=old)
                turns.say("An earlier reply.")
                send(id=number, result={})
            case {"id": number, "method": "session/prompt", "params": params}:
                send(id=number, result=turns.answer(params["prompt"][0]["text"]))


if __name__ == "__main__":
    main()
