"""The pure parts of goals and triggers, which a room needs whether it is open or closed.

The core imports neither package. `main` attaches their handlers and their background work.
"""

from csp.gateway.goals.state import GoalIndex
from csp.gateway.goals.supervisor import GoalPolicy
from csp.gateway.room.room import Room
from csp.gateway.room.runs.policy import BackgroundPolicy, RunPolicy
from csp.gateway.triggers.start_work import TriggerPolicy
from csp.gateway.triggers.state import TriggerHistory

FOLDS = (GoalIndex, TriggerHistory)


def choose_policy(room: Room, run: int) -> RunPolicy:
    if run not in room.state.usage.runs:  # only a run in the background has its own account
        return RunPolicy(room, run)
    if goal := room.state.folds[GoalIndex].by_run.get(run):
        return GoalPolicy(room, run, goal)
    if trigger := room.state.folds[TriggerHistory].started.get(run):
        return TriggerPolicy(room, run, trigger)
    return BackgroundPolicy(room, run)
