"""Steps in which seats judge earlier answers. Both are sealed, and counted in code."""

from pydantic import Field

from csp.modes import points, reading, tally
from csp.modes.engine import Playing, Stage
from csp.modes.points import Point, Points
from csp.modes.results import Answer, Answers, Vote, author_of
from csp.modes.schema import Mode, Name, Names, Step
from csp.modes.scope import AGENTS, Scope, every_step
from csp.modes.tasks import Announce
from csp.protocol.runs import Tally

_OPINION_LINES = (
    "one line for each: `N: agree`, or `N: disagree, because ...`, "
    "or `N: same as M` if it repeats number M."
)


class VoteStep(Step):
    """Pick one of an earlier step's answers, by sealed ballots."""

    kind = "vote"
    gives = Vote

    vote: Name = Field(description="The id of the `ask` step whose answers stand.")
    by: Names = Field(default=[AGENTS], description="The voters' role.")
    prompt: str = "Which proposal is best for this?\n\n{{ topic }}"
    among: Name | None = Field(default=None, description="Only the tied of this earlier vote.")
    quorum: int | None = Field(default=None, ge=1, description="Default: over half the voters.")

    @property
    def subject(self) -> str:
        return self.vote

    def check(self, scope: Scope) -> None:
        scope.step("vote", self.vote, Answers, "`ask` step")
        scope.unjudged.discard(self.vote)
        scope.roles("by", self.by)
        scope.template("prompt", self.prompt, ["seat"])
        earlier = self.among and scope.step("among", self.among, Vote, "`vote` step")
        if isinstance(earlier, VoteStep) and earlier.vote != self.vote:
            scope.problem("among", f"`{self.among}` is a vote on another step, `{earlier.vote}`")

    def play(self, stage: Stage) -> Playing[Vote]:
        proposals = _answers(stage, self.vote)
        earlier = stage.values.get(self.among or "")
        tied = earlier.tied if isinstance(earlier, Vote) else Answers()
        standing = [answer for answer in proposals if answer in tied] or list(proposals)
        voters = stage.seats(self.by)
        # With a third voter that is gone, the two others could only ever vote for each other.
        present = [voter for voter in voters if not proposals.has_dropped_out(voter)]
        ballots = tally.ballots(present, standing, stage.table.chance)
        found = yield from stage.ask_and_read(
            {voter: self._prompt(stage, voter, ballot) for voter, ballot in ballots.items()},
            lambda voter, text: reading.vote_in(text, ballots[voter]),
            lambda voter: f"Your vote could not be read. Reply with just {_line(ballots[voter])}",
            sealed=True,
        )
        choices = {
            voter: ballot.get(found.get(voter, ("", ""))[1] or "")
            for voter, ballot in ballots.items()
        }
        choices |= dict.fromkeys(voter for voter in voters if voter not in present)
        counted = tally.count(standing, choices, self.quorum)
        winner = next((a for a in standing if author_of(a) == counted.winner), None)
        stage.table.winner = winner
        if len(voters) > 1 or stage.table.tally is None:  # a judge's word is no tally
            stage.table.tally = counted
        if winner or judges_of(self.vote, stage.mode)[-1] is self:
            stage.unmask(proposals)
        yield from stage.reveal()
        yield [Announce(counted)]
        free = [v for v in ballots if winner is None or winner in ballots[v].values()]
        losing = {voter: a for voter in free if (a := choices[voter]) and a is not winner}
        dissent = [Answer(voter, found[voter][0], a.seat) for voter, a in losing.items()]
        return Vote(winner, _tied(standing, counted), Answers(dissent), counted, proposals)

    def _prompt(self, stage: Stage, voter: str, ballot: tally.Ballot) -> str:
        parts = [
            stage.render(self.prompt, seat=voter).strip(),
            tally.print_ballot(ballot, with_aliases=self.among is not None),
            f"Give your reasons in brief, then end with {_line(ballot)}",
        ]
        return "\n\n".join(parts)


class PollStep(Step):
    """Have each point in an earlier step's answers checked by the others, and merge them."""

    kind = "poll"
    gives = Points

    poll: Name = Field(description="The id of the `ask` step whose answers list the points.")
    by: Names = Field(default=[AGENTS], description="The role that checks them.")
    prompt: str = "Check each of these points, which others have made."

    @property
    def subject(self) -> str:
        return self.poll

    def check(self, scope: Scope) -> None:
        scope.step("poll", self.poll, Answers, "`ask` step")
        scope.unjudged.discard(self.poll)
        scope.roles("by", self.by)
        scope.template("prompt", self.prompt, ["seat"])

    def play(self, stage: Stage) -> Playing[Points]:
        answers = _answers(stage, self.poll)
        made = [(a, text) for a in answers for text in points.split(a.text)]
        authors = {number: author_of(answer) for number, (answer, _) in enumerate(made, 1)}
        foreign = {s: [n for n in authors if authors[n] != s] for s in stage.seats(self.by)}
        texts = [text for _, text in made]
        found = yield from stage.ask_and_read(
            {
                s: self._prompt(stage, s, texts, numbers)
                for s, numbers in foreign.items()
                if numbers
            },
            lambda seat, text: points.opinions_in(text, foreign[seat]) or None,
            lambda _: f"Your answer could not be read. Reply with just {_OPINION_LINES}",
            sealed=True,
        )
        if judges_of(self.poll, stage.mode)[-1] is self:
            stage.unmask(answers)
        opinions = {seat: by_number or {} for seat, (_, by_number) in found.items()}
        return points.merge([Point(text, [answer.seat]) for answer, text in made], opinions)

    def _prompt(self, stage: Stage, seat: str, texts: list[str], foreign: list[int]) -> str:
        listed = {n: points.numbered(n, text) for n, text in enumerate(texts, 1)}
        own = [entry for number, entry in listed.items() if number not in foreign]
        parts = [
            stage.render(self.prompt, seat=seat).strip(),
            "\n".join(listed[number] for number in foreign),
            *["Your own, which you do not judge:\n" + "\n".join(own)] * bool(own),
            f"Reply with {_OPINION_LINES}",
        ]
        return "\n\n".join(parts)


def judges_of(name: str | None, mode: Mode) -> list[Step]:
    """Return the steps that judge this one's answers. Until the last, its authors stay hidden."""
    steps = every_step(mode.steps)
    return [s for s in steps if isinstance(s, VoteStep | PollStep) and s.subject == name]


def _answers(stage: Stage, name: str) -> Answers:
    answers = stage.values[name]
    return answers if isinstance(answers, Answers) else Answers()


def _line(ballot: tally.Ballot) -> str:
    return f"a line `VOTE: <letter>`, where the letter is one of: {', '.join(ballot)}."


def _tied(standing: list[Answer], counted: Tally) -> Answers:
    if counted.winner or sum(counted.votes.values()) < counted.quorum:
        return Answers()
    most = max(counted.votes.values())
    return Answers([answer for answer in standing if counted.votes[author_of(answer)] == most])
