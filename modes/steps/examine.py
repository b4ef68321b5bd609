"""The steps that read the changes which are up for review, and have each part of them reviewed."""

from pydantic import Field

from csp.modes.engine.actions import EndOfRun
from csp.modes.engine.coroutines import Playing
from csp.modes.engine.execution import Stage
from csp.modes.engine.results import Answer
from csp.modes.format.schema import Name, Names, Scalar, Step
from csp.modes.format.scope import Scope
from csp.modes.review import review_replies
from csp.modes.review.changes import Changes, Part, Reviews, is_a_list_of_files
from csp.modes.review.operations import ReadChanges
from csp.modes.steps.judging import judges_of, keep_anonymous
from csp.parsing.changes import LeftOut, Snapshot, Source
from csp.protocol.errors import CspError

_MAX_MISSED_PARTS = 2  # after which a seat is not waited for again
_ONLY_NAMES = (
    "the text lists files but has none of their changes, so nothing was reviewed. "
    "Pipe in a plain `git diff`, or name the commits with --range"
)


class ChangesStep(Step):
    """Take the diff on stdin, that of a range, or what the checkout and the seats have changed."""

    kind = "changes"
    gives = Changes
    nested_types = (Part, LeftOut)

    changes: str = Field(description="A range of commits. If it is empty, the topic may be one.")
    limit: Scalar = Field(default="2000", description="In kB. Above it, large files are left out.")

    def check(self, scope: Scope) -> None:
        scope.template("changes", self.changes)
        scope.template("limit", self.limit)

    def play(self, stage: Stage) -> Playing[Changes]:
        commits = stage.render(self.changes).strip()
        sources = []
        if stage.context.strip():
            sources.append(Source.of_given_text(stage.context))
            if not commits and sources[0].is_plain_text and is_a_list_of_files(stage.context):
                raise EndOfRun("failed", " ", _ONLY_NAMES)
        if commits or not sources:
            (outcome,) = yield [self._reading(stage, commits)]
            if outcome.status != 0:
                raise EndOfRun("failed", " ", f"git could not make the diff: {outcome.text}")
            sources += Snapshot.model_validate_json(outcome.text or "").sources
        return Changes(sources)

    def _reading(self, stage: Stage, commits: str) -> ReadChanges:
        limit = stage.render(self.limit).strip()
        if not limit.isdecimal():
            raise CspError(f"`limit` must be a number of kB, and not {limit[:40]!r}")
        word = "" if " " in stage.title else stage.title
        is_a_guess = not commits and ".." not in word
        return ReadChanges(commits or word, is_a_guess, int(limit) * 1000)


class ExamineStep(Step):
    """Give each seat of a role a sealed turn for each part of the changes."""

    kind = "examine"
    gives = Reviews

    examine: Name = Field(description="The id of the `changes` step.")
    by: Names = Field(default=["agents"], description="The role whose seats review.")
    prompt: str = Field(min_length=1, description="It also has `part`.")

    def check(self, scope: Scope) -> None:
        scope.step("examine", self.examine, Changes, "`changes` step")
        scope.roles("by", self.by)
        scope.template("prompt", self.prompt, ["seat", "part"])
        if judges_of(self.id, scope.mode):
            scope.unjudged.add(self.id or "")

    def play(self, stage: Stage) -> Playing[Reviews]:
        changes = stage.values[self.examine]
        changes = changes if isinstance(changes, Changes) else Changes([])
        missed: dict[str, list[Part]] = {seat: [] for seat in stage.seats(self.by)}
        answers = []
        remarks: list[tuple[str, str]] = []
        for part in changes.parts:
            seats = [seat for seat in missed if len(missed[seat]) < _MAX_MISSED_PARTS]
            prompts = {seat: stage.render(self.prompt, seat=seat, part=part) for seat in seats}
            texts = {}
            for seat, tries in (yield from _ask_seats(stage, prompts, part, remarks)).items():
                if review := review_replies.review_among(tries, part.paths):
                    texts[seat] = review
                remarks += [(seat, text) for text in tries if text != review]
            answers += [Answer(seat, text, about=part.about) for seat, text in texts.items()]
            for seat in missed.keys() - texts.keys():
                missed[seat].append(part)
        reviews = Reviews(answers, _changes=changes, _missed=missed, _remarks=remarks)
        reviews.set_passed_over(list(missed))
        keep_anonymous(stage, self.id, reviews)
        return reviews


def _ask_seats(
    stage: Stage, prompts: dict[str, str], part: Part, remarks: list[tuple[str, str]]
) -> Playing[dict[str, list[str]]]:
    """Return each seat's answer, and its second if the first was no review.

    What a seat says on the way to an answer is added to `remarks`.
    """
    tries: dict[str, list[str]] = {}
    for _ in range(2):
        outcomes = yield from stage.ask_for_outcomes(prompts, sealed=True)
        for seat, outcome in outcomes.items():
            answer, narration = review_replies.without_narration(
                outcome.text or "", outcome.last_part, part.paths
            )
            tries.setdefault(seat, []).append(answer)
            remarks += [(seat, narration)] if narration else []
        unread = (seat for seat in outcomes if not review_replies.is_a_review(tries[seat][-1]))
        prompts = dict.fromkeys(unread, review_replies.REMINDER)
    return tries
