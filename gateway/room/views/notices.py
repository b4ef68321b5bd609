"""The notice that a record puts on the timeline. It is worded here once, for every client."""

from csp.protocol import records as r
from csp.protocol.approvals import PAST
from csp.protocol.goals import AT_REST
from csp.protocol.names import HUMAN, SYSTEM
from csp.protocol.text import how_it_ended, one_line, plain
from csp.protocol.timeline import TimelineNotice

_GRANTS = {"see": "may see", "type": "may type into", "none": "may no longer see"}


def of(record: r.Record) -> TimelineNotice | None:
    if not record.is_on_timeline or getattr(record, "quiet", False):
        return None
    return _of_a_run(record) or _of_a_goal(record) or _of_oversight(record) or _of_the_room(record)


def _of_the_room(record: r.Record) -> TimelineNotice | None:
    match record:
        case r.SeatJoined(seat=seat, profile=profile) if profile:
            return TimelineNotice(kind=record.kind, text=f"{seat} joined", seat=seat)
        case r.SeatLeft(seat=seat):
            return TimelineNotice(kind=record.kind, text=f"{seat} left")
        case r.SeatExited(seat=seat, status=status):
            return TimelineNotice(kind=record.kind, text=f"{seat} {how_it_ended(status)}")
        case r.Cleared():
            return TimelineNotice(kind=record.kind, text="The room starts anew here.")
        case r.Notice(text=text):
            return TimelineNotice(kind=record.kind, text=plain(text), is_warning=True)
        case r.Message(to=to, content=content, turn=None) if record.is_internal:
            told = one_line(content.partition("\n")[0])
            return TimelineNotice(kind="told", text=f"{', '.join(to)} is told: {told}")
        case r.Routed(seat=seat, message=seq, reason=reason):
            return TimelineNotice(
                kind=record.kind, text=one_line(f"#{seq} goes to {seat}: {reason}", 500)
            )
        case r.TriggerFired(trigger=name, outcome=outcome, reason=reason):
            text = one_line(f"Trigger {name} {outcome}: {reason}", 500)
            return TimelineNotice(
                kind=record.kind,
                text=text,
                is_warning=outcome != "fired",
                alerts=outcome == "reports",
            )
    return None


def _of_a_run(record: r.Record) -> TimelineNotice | None:
    match record:
        case r.RunStarted(setup=setup) if not record.is_in_the_background:
            topic = one_line(setup.topic or setup.context)
            text = f"{setup.mode}: {topic}".removesuffix(": ")
            return TimelineNotice(
                kind=record.kind, text=text, run=record.seq, mode=setup.mode, headline=topic
            )
        case r.Message(turn=turn, to=to) if turn and record.is_internal and to == [HUMAN]:
            text = f"Your turn, in step {turn.step}:"
            return TimelineNotice(
                kind="your_turn",
                text=text,
                is_warning=True,
                detail=plain(record.content),
                run=turn.run,
            )
        case r.CommandStarted(step=step, command=command, run=run):
            return TimelineNotice(
                kind=record.kind, text=f"{step}: $ {one_line(command, 100)}", run=run
            )
        case r.ActionEnded(seat=seat, reason=reason, run=run) if reason:
            what = f"{seat} is passed over" if seat else "The command failed"
            text = f"{what}: {one_line(reason)}"
            return TimelineNotice(kind=record.kind, text=text, is_warning=bool(seat), run=run)
        case r.Tallied(tally=tally, run=run):
            return TimelineNotice(
                kind=record.kind, text=f"Tally: {tally.verdict}", run=run, tally=tally
            )
        case r.RunEnded(status=status, reason=reason, run=run):
            outcome = ": ".join(filter(None, [status.replace("_", " "), one_line(reason, 500)]))
            text = f"The run is over ({outcome})."
            return TimelineNotice(
                kind=record.kind,
                text=text,
                is_warning=status != "complete",
                run=run,
                votes=record.tally,
            )
    return None


def _of_a_goal(record: r.Record) -> TimelineNotice | None:
    match record:
        case r.GoalStatusChanged(goal=goal, status=status, reason=reason):
            text = ": ".join(filter(None, [f"{goal} is {status}", one_line(reason, 1000)]))
            has_its_command = "budget" in record.needs or "setup" in record.needs
            if "verdict" in record.needs:
                text += f" · /goal resume {goal} sends it back, and with --approve merges it"
            elif status == "paused" and not has_its_command:
                text += f" · /goal resume {goal}"
            has_stopped = record.by == SYSTEM and status in AT_REST - {"cancelled"}
            return TimelineNotice(
                kind=record.kind,
                text=text,
                is_warning=has_stopped and status in ("paused", "failed"),
                detail=plain(record.proposal),
                goal=goal,
                alerts=has_stopped,
            )
        case r.GoalRestarted(goal=goal):
            text = f"{goal}: another release of CSP began it, so it goes on from its branches"
            return TimelineNotice(kind=record.kind, text=text, goal=goal)
        case r.GoalEventAdded(goal=goal, event=event):
            text = f"{f'{goal} {event.task}'.strip()}: {one_line(event.text, 500)}"
            return TimelineNotice(kind=record.kind, text=text, goal=goal)
    return None


def _of_oversight(record: r.Record) -> TimelineNotice | None:
    match record:
        case r.ApprovalRequested(id=name, seat=seat, request=request) if (
            record.source.kind != "turn"
        ):
            headline = "needs your word"
            text = f"{name}: {seat} {headline}: {one_line(request.summary)}"
            return TimelineNotice(
                kind=record.kind,
                text=text,
                is_warning=True,
                detail=request.detail,
                approval=name,
                seat=seat,
                headline=headline,
                request=request,
            )
        case r.ApprovalSettled(id=name, outcome="gone"):
            text = f"{name} has gone: answered elsewhere, changed or closed"
            return TimelineNotice(kind=record.kind, text=text, approval=name)
        case r.ApprovalSettled(id=name, outcome=outcome, rule=rule, by=by, text=words):
            text = f"{name} is {PAST[outcome]}"
            if rule:
                text += f" by the rule {rule}"
            elif by not in (None, HUMAN):
                text += f" by {by}"
            if words:
                text += f": {one_line(words)}"
            return TimelineNotice(kind=record.kind, text=text, approval=name)
        case r.RuleAdded(rule=rule):
            what = f"{rule.verdict} {rule.seat}'s {rule.tool}, {rule.summary}"
            text = plain(f"Rule {rule.id}: {what} · /rules revoke {rule.id}")
            return TimelineNotice(kind=record.kind, text=text, is_warning=True)
        case r.TerminalGranted(seat=seat, to=agent, access=access):
            return TimelineNotice(kind=record.kind, text=f"{agent} {_GRANTS[access]} {seat}")
    return None
