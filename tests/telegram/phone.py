"""A sandbox's room, and a Telegram user who pairs with it."""

import contextlib
import json
import os
from unittest import mock

from csp.security import vault
from tests.telegram.bot_api import TOKEN, BotApi


class Phone:
    def __init__(self, sandbox, server):
        self.sandbox, self.server, self.user = sandbox, server, server.user("ada")

    def up(self, *seats):
        """Open the room less its chat pane, which would take more CPU than all the rest."""
        self.sandbox.up(*seats, wait=False)
        panes = self.sandbox.tmux("list-panes", "-a", "-F", "#{@csp_purpose} #{pane_id}")
        self.sandbox.tmux("kill-pane", "-t", dict(map(str.split, panes.splitlines()))["/chat"])
        self.sandbox.await_idle()

    def pair(self):
        turned_on = self.sandbox.csp("telegram", "--api", self.server.url, "--json")
        self.user.write("/start " + json.loads(turned_on.stdout)["code"])
        self.see("You are in room")

    def until(self, condition, what):
        try:
            return self.sandbox.until(condition, what)
        except AssertionError as error:
            raise AssertionError(f"{error}\n{self.user.shown}\n{self.server.faults}") from None

    def see(self, text):
        return self.until(lambda: self.user.saw(text), f"{text!r} in Telegram")[-1]

    def ask(self, line, answer, **how):
        """Return the first message after this line that has `answer` in it."""
        sent = self.user.write(line, **how)

        def answers():
            return [each for each in self.user.saw(answer) if each.id > sent]

        return self.until(answers, f"{answer!r} after {line!r}")[0]

    def tap(self, message_id, data):
        name = self.user.tap(message_id, data)
        return self.until(lambda: self.server.alerts[name], "the answer to a tap")

    def bot(self):
        """Return the process that the keeper runs."""

        def find():
            return [p for p in self.sandbox.processes() if {"telegram", "serve"} <= {*p.cmdline}]

        return self.until(find, "the bot")[0]

    def status(self):
        return json.loads(self.sandbox.csp("telegram", "status", "--json").stdout)


@contextlib.contextmanager
def open_phone(sandbox, has_the_token=True):
    with contextlib.closing(BotApi()) as server:
        # So not even a slip can reach the real service.
        sandbox.env |= {"https_proxy": server.url, "no_proxy": "127.0.0.1"}
        if has_the_token:
            with mock.patch.dict(os.environ, sandbox.env):
                vault.put("TELEGRAM_BOT_TOKEN", TOKEN)
        yield Phone(sandbox, server)
        assert server.faults == []
        files = (path for path in (sandbox.root / "csp").rglob("*") if path.is_file())
        secret = TOKEN.partition(":")[2]
        assert {path.name for path in files if secret.encode() in path.read_bytes()} <= {
            "keys.json"
        }
        assert secret not in str([process.cmdline for process in sandbox.processes()])
