"""One start of a CLI in the rig, and the steps that behaviours and conditions are made of."""

import itertools
import json

from tests.real.drivers import DRIVERS
from tests.rig.dialogue import Reply
from tests.rig.rig import Rig
from tests.rig.wire import CACHED, TOKENS_IN, TOKENS_OUT

PANE = (160, 18)  # as small as among three on a laptop
SETTINGS = """\
[timeouts]
start = 70

[triggers.after-edits]
turn_end = "all"
after_edits = true
run = "grep -l three *.txt > ../edited; true"
budget.turns = 1
"""


class Session:
    def __init__(self, cli, condition):
        self.cli, self.driver, self.rig = cli, DRIVERS[cli], Rig(saves_cpu=True)
        self.home = self.rig.home  # the one that the CLI uses
        self.condition = condition
        self.requests = []  # each whole, since the condition was brought about
        self.tool_calls = 0  # that the model has made
        self.unbilled_requests = 0  # that were interrupted, and which the CLI counts all the same
        self.has_lost_a_transcript = False
        self.compacting_commands = itertools.cycle(self.driver.compacts_by)
        self._numbers = itertools.count(1)
        self._lead_in = ()
        self._last_step = self._last_result = None  # of `once`
        self._words = []  # what the model has said to the last message, without any notes

    def start(self):
        self.rig.configure(SETTINGS)
        for name, text in self.driver.project_files:
            (self.rig.work / name).write_text(text)
        command = self.condition.launch(self)
        self.driver.ask_before_edits(self.home)
        self.rig.up(f"{self.cli}={command}", size=PANE)
        self.ask()

    def close(self):
        self.rig.close()

    @property
    def pane(self):
        return self.rig.pane(self.cli)

    def unique(self, word):
        """Return a text that no earlier step of this session has used."""
        return f"{word}_{next(self._numbers)}_"

    def answer(self):
        return Reply(f"{self.unique('Answer')} is **exact**.\n\n\tAnd whole.")

    def bring_about_the_condition(self):
        """The next message is then sent under it."""
        self._lead_in = self.condition.bring_about(self)
        self.requests = []
        self._last_step = None

    def switch_to(self, condition):
        self.condition = condition
        self._last_step = None

    def once(self, step):
        """Return the result of `step(self)`. Tests that follow each other share one call."""
        if self._last_step is not step:
            self._last_result = step(self)
            self._last_step = step
        return self._last_result

    def send(self, *replies, text=None):
        """The model gives these replies in turn. One may be a function that returns it."""
        lead_in, self._lead_in = self._lead_in, ()
        remaining, words = iter([*lead_in, *replies]), []

        def script(turn):
            self.requests.append(self.rig.model.last_request)
            if (step := next(remaining, None)) is None:  # it goes on by itself, or is a subagent
                return self.answer()
            reply = step() if callable(step) else step
            self.tool_calls += bool(reply.shell or reply.tool)
            if reply.text and reply.text not in self.condition.notes:
                words.append(reply.text)
            return reply

        self.rig.script, self._words = script, words
        return self.rig.send(text or self.unique("Question"))

    def expect_the_reply(self, seq):
        """It must be all that the model said to that message, to the letter, and posted once."""
        self.rig.await_delivery(seq, self.cli, "answered")
        replies = [message for message in self.posted_after(seq) if seq in message["answers"]]
        said = "\n\n".join(self._words)
        assert [reply["content"] for reply in replies] == [said]
        assert replies[0]["source"] != "screen"

    def ask(self, *replies):
        self.expect_the_reply(seq := self.send(*replies or [self.answer()]))
        return seq

    def posted_after(self, seq):
        return [message for message in self.rig.log(after=seq) if message["from"] == self.cli]

    def await_approval(self):
        approval = self.rig.await_approval()
        assert approval["seat"] == self.cli
        return approval

    def approve(self, approval):
        self.rig.call("approval.decide", id=approval["id"], verdict="allow")

    def usage(self):
        return self.rig.call("usage.get")["seats"][self.cli]

    def expect_the_models_own_usage(self):
        """No CLI tells what the title of a conversation cost."""

        def both():
            billed = self.rig.model.billed(self.cli, titles=False)
            each = {
                "input_tokens": TOKENS_IN,
                "output_tokens": TOKENS_OUT,
                "cache_read_tokens": CACHED,
            }
            billed = {name: billed[name] + self.unbilled_requests * each[name] for name in billed}
            billed |= {"tool_calls": self.tool_calls, "estimated": False}
            usage = self.usage()
            return {name: usage[name] for name in billed}, billed

        try:
            self.rig.until(lambda: len(set(map(json.dumps, both()))) == 1, "the counts to agree")
        except AssertionError as error:
            raise AssertionError("Counted {}, and billed {}".format(*both())) from error
