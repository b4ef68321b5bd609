"""A room with no sockets that works on a real repository. A test plays its agents."""

import contextlib
import json
import subprocess
import tempfile
from pathlib import Path

from csp.checks import commands, sandbox
from csp.gateway.goals import creation, git_operations, lifecycle, supervisor, views
from csp.gateway.goals.state import GoalIndex
from csp.gateway.room import approvals
from csp.gateway.room.runs import reconciler
from csp.gateway.room.seats import roster
from csp.git import repository
from csp.git.runner import Git
from csp.modes.engine.actions import RunCommand
from csp.modes.goals import operations
from csp.protocol.approvals import DecideApproval
from csp.protocol.errors import CspError
from csp.protocol.goals import CreateGoal, ResumeGoal
from tests.support.room import PureRoom

APPROVE, REVISE = "Fine.\nDECISION: approve", "DECISION: revise"


def plan(*tasks, **more):
    """A task is its id, or a dict with an `id`."""
    written = [{"id": task} if isinstance(task, str) else task for task in tasks]
    titled = [{"title": f"Do {task['id']}"} | task for task in written]
    return f"Here it is.\n```json\n{json.dumps({'tasks': titled} | more)}\n```"


class Lost(Exception):
    """Fails the turn, with this reason."""


class Turn:
    def __init__(self, seat, whole, folder):
        prompt = whole.rpartition("New for you:")[2]
        self.seat, self.whole, self.prompt, self.folder = seat, whole, prompt, folder
        self.step = next(
            (step for step, words in _OPENINGS.items() if words in prompt[:400]), "reminder"
        )
        self.task = prompt.partition(": Do ")[2].partition("\n")[0] or "all"

    def write(self, name, text="done\n"):
        (self.folder / name).parent.mkdir(exist_ok=True)
        (self.folder / name).write_text(text)
        return f"I wrote {name}."


_OPENINGS = {
    "plan": "Plan this goal",
    "correct": "That plan cannot be used",
    "work": "Do this task",
    "review": "Review another",
    "advice": "Another agent is stuck",
}


class Shop(PureRoom):
    def __init__(self, folder, *agents, **options):
        super().__init__(*agents or ("ann", "bob"), **options)
        self.root, self.worktrees = folder / "repo", folder / "worktrees"
        self.turns, self.commands, self.git = [], [], Git(str(self.root))
        self.root.mkdir()
        self.git("init", "--quiet", "--initial-branch=main")
        self.commit("shared.txt", "one\n")
        self.script = {"plan": lambda _: plan("a"), "review": lambda _: APPROVE}
        self.script["work"] = lambda turn: turn.write(f"{turn.task}.txt")

    def commit(self, name, text):
        self.commit_all({name: text})

    def commit_all(self, texts):
        """A file whose text is None is deleted."""
        for name, text in texts.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            if text is None:
                (self.root / name).unlink()
            else:
                (self.root / name).write_text(text)
        self.git("add", *texts)
        self.git(*self.git.identity(), "commit", "--quiet", "--message", ", ".join(texts))

    def site(self, folder=None):
        checkout = repository.inspect(str(folder or self.root))
        return creation.RepositoryInfo(
            checkout,
            str(self.worktrees),
            repository.last_goal(self.git),
            self.settings.goals,
            False,
            sandbox.available() or "",
        )

    def create(self, text="the goal", folder=None, **wanted):
        wanted = CreateGoal(text=text, **{"yes": True, "check": "test -f a.txt"} | wanted)
        site = self.site(folder)
        brief = creation.brief_for(self.room, wanted, site)
        commands.verify(brief, brief.check)
        self.id = self.do(creation.create, "human", wanted, site).id
        return self

    def resume_only(self, advice="", check=None, setup=None, approve=False, **budget):
        wanted = ResumeGoal(
            id=self.id, approve=approve, advice=advice, check=check, setup=setup, budget=budget
        )
        self.do(lifecycle.resume, "human", wanted)

    def resume(self, advice="", **budget):
        self.resume_only(advice, **budget)
        return self.work()

    def cancel(self):
        self.do(lifecycle.cancel, "human", self.id)
        return self.work()

    def is_awaiting_a_reply(self):
        return any(seat.claimed or seat.submitted for seat in self.state.programs())

    def decide(self, verdict, text=""):
        (approval,) = approvals.waiting(self.room)
        wanted = DecideApproval(id=approval.id, verdict=verdict, text=text)
        self.do(approvals.decide, approval, wanted, "human")

    @property
    def goal(self):
        return views.whole(self.room, lifecycle.find(self.room, self.id))

    @property
    def story(self):
        return [moment.text for moment in self.goal.timeline]

    def had(self, step):
        return [turn for turn in self.turns if turn.step == step]

    def files(self, branch=None):
        return self.git("ls-tree", "-r", "--name-only", branch or self.goal.branch).split()

    def read(self, name):
        return self.git("show", f"{self.goal.branch}:{name}")

    def work(self, until=lambda: False, choose=lambda options: options[0]):
        """Do one thing after another, as long as there is any."""
        while not until() and (options := self.options()):
            choose(options)()
        return self.goal

    def options(self):
        lives = self.room.live_runs.values()
        jobs = [(live.id, number, job) for live in lives for number, job in live.commands.items()]
        return [
            *(lambda job=job: self.carry_out(*job) for job in jobs),
            *(lambda seat=seat: self.answer(seat) for seat in self.awake()),
            *(
                lambda goal=goal: self.tidy(goal)
                for goal in supervisor.awaiting_clean_up(self.room)
            ),
        ]

    def running(self):
        return [job for live in self.room.live_runs.values() for job in live.commands.values()]

    def carry_out(self, run, number, job):
        self.do(reconciler.command_ended, run, number, *self.perform(run, job))

    def perform(self, run, job):
        if isinstance(job, RunCommand):
            return self.execute(self.state.folds[GoalIndex].by_run[run].brief, job)
        if isinstance(job, operations.StartWorker) and job.worker not in self.state.seats:
            self.add(job.worker)
        elif isinstance(job, operations.StopWorker):
            self.dismiss(job.worker)
        try:
            brief = self.state.folds[GoalIndex].by_run[run].brief
            return git_operations.carry_out(self.git, brief, job).model_dump_json(), 0
        except CspError as error:
            return str(error), 1

    def execute(self, brief, command):
        with tempfile.TemporaryDirectory() as scratch:
            where = command.worktree, command.is_a_setup, Path(scratch)
            arguments, environment, folder, watch = commands.invocation(
                brief, command.as_shown(), *where, command.environment
            )
            self.commands.append((command.as_shown(), Path(folder)))
            options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
            options["input"] = command.stdin
            with watch or contextlib.nullcontext():
                done = subprocess.run(
                    arguments, cwd=folder, env=environment, check=False, **options
                )
            ended = done.stdout.strip(), done.returncode
            return commands.outcome(command.worktree, Path(scratch), ended)

    def dismiss(self, name):
        if name in self.state.seats:
            self.do(roster.remove, self.seat(name))

    def answer(self, seat):
        folder = self.worktrees / seat if seat in self.state.reserved else self.root
        turn = Turn(seat, self.claim(seat).text, folder)
        self.progress(seat, "submitted")
        self.turns.append(turn)
        try:
            self.reply(seat, self.script.get(turn.step, lambda _: "Yes, quite.")(turn))
        except Lost as loss:
            self.progress(seat, "failed", str(loss))

    def tidy(self, goal):
        for name in goal.brief.workers:
            self.dismiss(name)
        tidied = (
            git_operations.clean_up(self.git, goal.brief)
            if goal.is_accepted
            else supervisor.FinalBranch()
        )
        self.do(supervisor.conclude, goal, tidied)
