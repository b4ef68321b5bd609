"""The step that checks and merges the points of several answers."""

from pydantic import Field

from csp.modes import points
from csp.modes.engine import Stage
from csp.modes.points import Point, Points
from csp.modes.results import author_of
from csp.modes.schema import Name
from csp.modes.steps.judging import JudgingStep
from csp.modes.strands import Playing

_OPINION_LINES = (
    "one line for each: `N: agree`, or `N: disagree, because ...`, "
    "or `N: same as M` if it repeats number M."
)


class PollStep(JudgingStep):
    """Have each point in an earlier step's answers checked by the others, and merge them."""

    kind = "poll"
    gives = Points

    poll: Name = Field(description="The id of the `ask` step whose answers list the points.")
    prompt: str = "Check each of these points, which others have made."

    def play(self, stage: Stage) -> Playing[Points]:
        answers = self.answers(stage)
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
        if self.is_the_last(stage):
            stage.unmask(answers)
        opinions = {seat: by_number or {} for seat, (_, by_number) in found.items()}
        return points.merge([Point(text, [answer.seat]) for answer, text in made], opinions)

    def _prompt(self, stage: Stage, seat: str, texts: list[str], foreign: list[int]) -> str:
        listed = {n: points.numbered(n, text) for n, text in enumerate(texts, 1)}
        own = [entry for number, entry in listed.items() if number not in foreign]
        parts = [
            stage.render(self.prompt, seat=seat).strip(),
            "\n".join(listed[number] for number in foreign),
            *(["Your own, which you do not judge:\n" + "\n".join(own)] if own else []),
            f"Reply with {_OPINION_LINES}",
        ]
        return "\n\n".join(parts)
