"""The step that votes."""

from pydantic import Field

from csp.modes.answers import votes
from csp.modes.engine.actions import Announce, AnswerOptions
from csp.modes.engine.coroutines import Playing
from csp.modes.engine.execution import Stage
from csp.modes.engine.results import Answer, Answers, Vote, author_of
from csp.modes.format.schema import Name
from csp.modes.format.scope import Scope
from csp.modes.steps.judging import JudgingStep
from csp.modes.voting import tally
from csp.protocol.runs import Tally


class VoteStep(JudgingStep):
    """Pick one of an earlier step's answers, by sealed ballots."""

    kind = "vote"
    gives = Vote

    vote: Name = Field(description="The id of the `ask` step whose answers stand.")
    prompt: str = "Which proposal is best for this?\n\n{{ topic }}"
    among: Name | None = Field(default=None, description="Only the tied of this earlier vote.")
    quorum: int | None = Field(default=None, ge=1, description="Default: over half the voters.")

    def check(self, scope: Scope) -> None:
        super().check(scope)
        earlier = self.among and scope.step("among", self.among, Vote, "`vote` step")
        if isinstance(earlier, VoteStep) and earlier.vote != self.vote:
            scope.problem("among", f"`{self.among}` is a vote on another step, `{earlier.vote}`")

    def play(self, stage: Stage) -> Playing[Vote]:
        proposals = self.answers(stage)
        voters = stage.seats(self.by)
        standing = self._standing(stage, proposals)
        # With a third voter that is gone, the two others could only ever vote for each other.
        gone = [voter for voter in voters if proposals.has_dropped_out(voter)]
        ballots = tally.ballots([v for v in voters if v not in gone], standing, stage.state.rng)

        def read(voter: str, text: str, last_part: str) -> str | None:
            letters = ballots[voter]
            return votes.vote_in(last_part, letters) or votes.vote_in(text, letters)

        found = yield from stage.ask_and_read(
            {voter: self._prompt(stage, voter, ballot) for voter, ballot in ballots.items()},
            read,
            lambda voter: f"Your vote could not be read. Reply with just {_line(ballots[voter])}",
            sealed=True,
            options=AnswerOptions(letters=ballots),
        )
        marked = {voter: ballots[voter].get(letter or "") for voter, (_, letter) in found.items()}
        counted = tally.count(standing, dict.fromkeys([*ballots, *gone]) | marked, self.quorum)
        winner = next((a for a in standing if author_of(a) == counted.winner), None)

        stage.state.winner = winner
        if len(voters) > 1 or stage.state.tally is None:  # a single judge's choice is no tally
            stage.state.tally = counted
        if winner or self.is_the_last(stage):
            stage.reveal_authors(proposals)
        yield from stage.reveal()
        yield [Announce(counted)]
        dissent = [
            Answer(voter, found[voter][0], choice.seat)
            for voter, choice in marked.items()
            # The winner's author had to vote for another, which is no dissent.
            if choice and choice is not winner and winner in (None, *ballots[voter].values())
        ]
        return Vote(winner, _tied(standing, counted), Answers(dissent), counted, proposals)

    def _standing(self, stage: Stage, proposals: Answers) -> list[Answer]:
        earlier = stage.values.get(self.among or "")
        tied = earlier.tied if isinstance(earlier, Vote) else Answers()
        return [answer for answer in proposals if answer in tied] or list(proposals)

    def _prompt(self, stage: Stage, voter: str, ballot: tally.Ballot) -> str:
        parts = [
            stage.render(self.prompt, seat=voter).strip(),
            tally.print_ballot(ballot, with_aliases=self.among is not None),
            f"Give your reasons in brief, then end with {_line(ballot)}",
        ]
        return "\n\n".join(parts)


def _line(ballot: tally.Ballot) -> str:
    return f"a line `VOTE: <letter>`, where the letter is one of: {', '.join(ballot)}."


def _tied(standing: list[Answer], counted: Tally) -> Answers:
    if counted.winner or sum(counted.votes.values()) < counted.quorum:
        return Answers()
    most = max(counted.votes.values())
    return Answers([answer for answer in standing if counted.votes[author_of(answer)] == most])
