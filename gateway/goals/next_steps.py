"""Say what the human can do next about a goal."""

from collections.abc import Collection

from csp.protocol.goals import GoalInput, GoalStatus, Need, TaskView


def of(
    brief: GoalInput,
    status: GoalStatus,
    needs: Collection[Need],
    tasks: Collection[TaskView],
) -> str:
    goal = brief.id
    match status:
        case "planning":
            return f"`csp goal plan {goal}` shows the plan, once there is one."
        case "planned":
            return f"`csp goal plan {goal}` shows the plan, and `start` accepts it."
        case "running":
            return f"`csp goal show {goal}` says how it goes."
        case "paused":
            return _while_paused(goal, needs)
        case "done":
            return f"`csp goal diff {goal}` shows it, and `csp goal merge {goal}` takes it."
        case _:
            return _after_an_early_end(brief, tasks)


def _while_paused(goal: str, needs: Collection[Need]) -> str:
    resume = f"csp goal resume {goal}"
    if "verdict" in needs:
        return (
            f"`{resume} --approve` merges the task on your own approval. `{resume} [ADVICE]` "
            "sends it back to its author."
        )
    if "advice" in needs:
        return (
            f"`{resume} ADVICE` tries again, and `--check` or `--setup` corrects a command. If you "
            "resume with none of these and the task fails again, the goal has failed."
        )
    if "budget" in needs or "setup" in needs:
        return ""  # its reason has the command, with the flag that it needs
    return f"`{resume}` goes on."


def _after_an_early_end(brief: GoalInput, tasks: Collection[TaskView]) -> str:
    steps = [f"`csp goal show {brief.id} --full` has all that was said."]
    begun = [task for task in tasks if task.seat and task.state != "merged"]
    if begun:
        branch = brief.branch_of(begun[0].id)
        steps.append(f"`git diff {brief.checkout.head[:12]} {branch}` shows a task's own work.")
    if any(task.state == "merged" for task in tasks):
        steps.append(f"`csp goal merge {brief.id} --force` takes the tasks that are merged.")
    return " ".join([*steps, "To try again, run `csp goal create`."])
