"""What may befall a CLI, or be set up around it. Each is brought about anew for each behaviour."""

import re
import shlex
import shutil
from dataclasses import replace

from tests.real.suite.behaviours import BRIEFING
from tests.rig.dialogue import Reply

_SUMMARY_SECONDS = 2  # the length of a reply during which a CLI writes its summary


class Condition:
    means = "Nothing out of the ordinary"  # for the manual
    has_its_own_start = False  # the others share one
    notes = ()  # what is posted before the reply
    keeps_the_conversation = True  # while the room is closed

    def needs(self, driver):
        """Return a `Lacks` if this cannot happen to that CLI."""
        return True

    def launch(self, session):
        """Set up the CLI's files, and return the seat's command."""
        return session.cli

    def bring_about(self, session):
        """Return the replies with which the model must begin the next turn."""
        return ()

    def while_closed(self, session):
        """Act between `csp down` and `csp up`."""

    def confirm(self, session):
        """Fail unless the condition really held, since the behaviour would then prove nothing."""


def _exchanges_in(request):
    return set(re.findall(r"(?:Question|Answer)_\d+_", request))


class Compaction(Condition):
    means = "The context is full, so the CLI compacts before the turn"

    def bring_about(self, session):
        filling = session.driver.fills_the_window
        session.ask(replace(filling, text=filling.text + session.answer().text))
        self._earlier = set().union(*map(_exchanges_in, session.requests[-2:]))
        if session.driver.compacts_in_the_background:
            session.ask(replace(session.answer(), seconds=_SUMMARY_SECONDS))
        session.rig.await_idle()
        if command := next(session.compacting_commands, None):
            session.pane.command(command)
        return ()

    def confirm(self, session):
        assert self._earlier - _exchanges_in(session.requests[0]), "It has not compacted."


class CompactionInATurn(Condition):
    means = "The context fills up at a tool call, so the CLI compacts during the turn"

    def needs(self, driver):
        return driver.unasked

    def bring_about(self, session):
        tokens = session.driver.fills_the_window.input_tokens
        filling = replace(session.driver.unasked, text="Before the summary.", input_tokens=tokens)
        if session.driver.compacts_in_the_background:
            return filling, replace(session.driver.unasked, seconds=_SUMMARY_SECONDS)
        return (filling,)

    def confirm(self, session):
        compacted = 2 if session.driver.compacts_in_the_background else 1
        before, after = (_exchanges_in(session.requests[n]) for n in (0, compacted))
        assert before - after, "It has not compacted."


class Clear(Condition):
    means = "You have cleared the conversation in the CLI's pane"

    def bring_about(self, session):
        session.rig.await_idle()
        session.pane.command(session.driver.new_conversation)
        return ()

    def confirm(self, session):
        assert [name.split("_")[0] for name in _exchanges_in(session.requests[0])] == ["Question"]
        assert session.requests[0].count(BRIEFING) == 1


class SentBack(Condition):
    means = "Your hook rejects the first answer, and sends the agent back to work"
    notes = ("A first try.",)

    def needs(self, driver):
        return driver.may_be_sent_back

    def bring_about(self, session):
        session.rig.await_idle()
        (session.rig.work / "send-back").touch()
        return tuple(map(Reply, self.notes))

    def confirm(self, session):
        first, second = (request.count("Run the tests first.") for request in session.requests[:2])
        assert second > first


class AfterALimit(Condition):
    means = "The previous turn reached a subscription's limit, and the room shows that"

    def bring_about(self, session):
        rig, cli, limit = session.rig, session.cli, session.driver.limit
        rig.script = lambda turn: Reply(limit_resets_in=3600)
        seq = rig.send("A long job.")

        def is_shown():
            return limit.shows in rig.seat(cli)["detail"] + rig.message(seq)["reasons"].get(cli, "")

        rig.until(is_shown, "the limit to show")
        rig.script = lambda turn: Reply("Finished.")
        if limit.stop:
            assert rig.message(seq)["deliveries"] == {cli: "submitted"}
            session.pane.type(limit.stop)
        rig.await_delivery(seq, cli, limit.ends, "limit" if limit.ends == "failed" else "")
        return ()


class HooksOff(Condition):
    means = "The CLI's settings turn all hooks off"
    has_its_own_start = True

    def needs(self, driver):
        return driver.turn_hooks_off

    def launch(self, session):
        session.driver.turn_hooks_off(session.home)
        (session.rig.work / "send-back").touch()  # the user's hook would remove it
        return session.cli

    def confirm(self, session):
        assert (session.rig.work / "send-back").exists()


class OwnHome(Condition):
    means = "The seat's command sets the variables that move the CLI's files"
    has_its_own_start = True
    _INSTRUCTION = "Be the other."

    def launch(self, session):
        self._furnish(session)
        variables = session.driver.move_home(session.home)
        return shlex.join([*(f"{name}={path}" for name, path in variables.items()), session.cli])

    def confirm(self, session):
        assert self._INSTRUCTION in session.requests[0]

    def _furnish(self, session):
        rig = session.rig
        session.home = rig.root / "other"
        rig.other_homes.append(session.home)
        rig.furnish(session.home)
        session.driver.instruct(session.home, self._INSTRUCTION)


class Wrapper(OwnHome):
    means = "A script with another name sets `HOME` and starts the CLI"

    def launch(self, session):
        self._furnish(session)
        lines = f'#!/bin/sh\nexport HOME={session.home}\nexec {session.cli} "$@"\n'
        (script := session.rig.write("at-work", lines)).chmod(0o700)
        return script


class TranscriptGone(Condition):
    means = "The transcript is deleted, so a resume starts a new conversation and says so"
    keeps_the_conversation = False

    def bring_about(self, session):
        session.rig.await_idle()
        self.while_closed(session)
        return ()

    def while_closed(self, session):
        for path in list(session.home.glob(session.driver.conversations)):
            session.has_lost_a_transcript = True
            shutil.rmtree(path) if path.is_dir() else path.unlink()

    def confirm(self, session):
        assert session.has_lost_a_transcript


CONDITIONS = {
    "usual": Condition,
    "compaction": Compaction,
    "mid-turn compaction": CompactionInATurn,
    "clear": Clear,
    "sent back": SentBack,
    "limit": AfterALimit,
    "hooks off": HooksOff,
    "own home": OwnHome,
    "wrapper": Wrapper,
    "transcript gone": TranscriptGone,
}
# The conditions in one row are tested together. Each changes another thing: where the CLI's files
# are, what happened before the turn, or what happens during the turn. A condition that changes how
# CSP reads a CLI has its own row, because it could hide a bug under another condition.
ROWS = (
    ("usual",),
    ("compaction",),
    ("transcript gone",),  # the last row of the shared start, because its effect lasts
    ("own home", "sent back", "clear"),
    ("wrapper", "limit", "mid-turn compaction"),
    ("hooks off",),
)


class Together(Condition):
    """Several conditions, which are all brought about for one turn and all confirmed."""

    def __init__(self, names):
        self.names = names
        self._parts = [CONDITIONS[name]() for name in names]
        self.has_its_own_start = any(part.has_its_own_start for part in self._parts)
        self.notes = tuple(note for part in self._parts for note in part.notes)
        self.keeps_the_conversation = all(part.keeps_the_conversation for part in self._parts)

    def launch(self, session):
        """Only the first condition of a row can need its own start."""
        return self._parts[0].launch(session)

    def bring_about(self, session):
        return tuple(reply for part in self._parts for reply in part.bring_about(session))

    def while_closed(self, session):
        for part in self._parts:
            part.while_closed(session)

    def confirm(self, session):
        for part in self._parts:
            part.confirm(session)
