"""The step that checks and merges the points of several answers."""

from pydantic import Field

from csp.modes.answers import lists, opinions, points
from csp.modes.answers.opinions import CrossCheck
from csp.modes.answers.points import Point, Points
from csp.modes.engine.coroutines import Playing
from csp.modes.engine.execution import Stage
from csp.modes.engine.results import Answer, Answers, author_of
from csp.modes.format.schema import Name
from csp.modes.review.changes import Reviews
from csp.modes.steps.judging import JudgingStep

_OPINION_LINES = (
    "one line for each, which begins with its number: `N: agree`, `N: disagree, because ...`, "
    "`N: partly agree, ...` or `N: unsure, ...`. Add `(same as M)` if it repeats number M. "
    "Put anything else in a paragraph after those lines."
)


class PollStep(JudgingStep):
    """Ask the other seats to check each point in an earlier step's answers, and merge them."""

    kind = "poll"
    gives = Points
    nested_types = (Point, Points)
    judges = (Answers, Reviews)

    poll: Name = Field(description="The id of the `ask` or `examine` step with the points.")
    prompt: str = "Check each of these points, which others have made."
    ranked: bool = Field(default=True, description="Sort by support, and number them again.")

    def play(self, stage: Stage) -> Playing[Points]:
        answers = self.answers(stage)
        listed = {answer: lists.split(answer.text) for answer in answers}
        items = [(answer, item) for answer in answers for item in listed[answer].items]
        authors = {number: answer for number, (answer, _) in enumerate(items, 1)}
        texts = {number: _in_place(*item) for number, item in enumerate(items, 1)}
        asked = {
            seat: numbers
            for seat in stage.seats(self.by)
            if (numbers := [n for n, answer in authors.items() if author_of(answer) != seat])
        }

        def read(seat: str, text: str, _last_part: str) -> CrossCheck | None:
            check = opinions.read(text, texts)
            return check if any(map(check.covers, asked[seat])) else None

        found = yield from stage.ask_and_read(
            {seat: self._prompt(stage, seat, texts, numbers) for seat, numbers in asked.items()},
            read,
            lambda _: f"Your answer could not be read. Reply with just {_OPINION_LINES}",
            sealed=True,
        )
        if self.is_the_last(stage):
            stage.reveal_authors(answers)

        # An answer that had to be asked for again is read whole, so that its first try is kept.
        checks = {seat: opinions.read(text, texts) for seat, (text, _) in found.items()}
        raised = [Point(number, text, [authors[number].seat]) for number, text in texts.items()]
        merged = points.merge(raised, checks, asked)
        remarks = [(_attribution(answer), listed[answer].remarks) for answer in answers]
        remarks += [(f"{seat}, in the cross-check", checks[seat].remarks) for seat in checks]
        return Points(
            points.by_support(merged) if self.ranked else merged,
            self.ranked,
            _failures(asked, checks, has_points=bool(merged)),
            [(who, text) for who, text in remarks if text],
        )

    def _prompt(self, stage: Stage, seat: str, texts: dict[int, str], foreign: list[int]) -> str:
        listed = {number: points.numbered(number, text) for number, text in texts.items()}
        own = [entry for number, entry in listed.items() if number not in foreign]
        parts = [
            stage.render(self.prompt, seat=seat).strip(),
            "\n".join(listed[number] for number in foreign),
            *(["Your own, which you do not judge:\n" + "\n".join(own)] if own else []),
            f"Reply with {_OPINION_LINES}",
        ]
        return "\n\n".join(parts)


def _in_place(answer: Answer, item: str) -> str:
    return f"In {answer.about}: {item}" if answer.about else item


def _attribution(answer: Answer) -> str:
    return f"{answer.seat}, on {answer.about}" if answer.about else answer.seat


def _failures(
    asked: dict[str, list[int]], checks: dict[str, CrossCheck], has_points: bool
) -> list[str]:
    failures = []
    for seat, numbers in asked.items():
        if seat not in checks:
            failures.append(f"The cross-check by {seat} is missing: it did not answer.")
        elif not any(map(checks[seat].covers, numbers)):
            failures.append(f"The cross-check by {seat} could not be read.")
    if has_points and len(failures) == len(asked):
        failures.append("**Nothing in this list was cross-checked.**")
    return failures
