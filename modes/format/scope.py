"""Find what is wrong with a mode before it runs. Each step says here what it refers to."""

import dataclasses
import re
from collections.abc import Iterable, Iterator, Sequence, Set
from typing import TYPE_CHECKING, Any

from csp.modes.engine.results import Answer, Answers, Output, Verdict, Vote
from csp.modes.format.document import Document, Path, Problem
from csp.modes.format.schema import Mode, Step
from csp.protocol.names import HUMAN, did_you_mean

if TYPE_CHECKING:  # a room without runs never loads Jinja
    from csp.modes.format.templates import Uses

AGENTS = "agents"
ORCHESTRATOR = "orchestrator"
GIVEN_ROLES = (AGENTS, HUMAN, ORCHESTRATOR)
_GIVEN_VARIABLES = ("topic", "title", "context", "round")
IN_A_PROMPT = ("seat", "position")
# Options are flags of `csp run`, which has these or may get them.
_FLAGS = ("help", "room", "json", "quiet", "set", "verbose", "detach", "dry_run", "timeout", "yes")
_JINJA_KEYWORDS = ("loop", "true", "false", "none", "not", "and", "or", "in", "is", "if", "self")
_LOOP_FIELDS = ["index", "index0", "first", "last", "length"]  # of Jinja's `loop`
_RESULT_TYPES = (Answer, Answers, Vote, Output, Verdict)

Key = str | tuple[str | int, ...]


class Scope:
    """The names that a step may use at its place in a mode, and the problems found so far."""

    def __init__(self, mode: Mode, document: Document, kinds: Iterable[type[Step]]) -> None:
        self.problems: list[Problem] = []
        self.calls: list[tuple[Path, str, list[str]]] = []  # where, which mode, with which params
        self.unjudged: set[str] = set()  # sealed steps whose first vote or poll is yet to come
        self.has_ended = False  # every way to this point has met an `end`
        self.block_variables: list[str] = []  # what an enclosing step adds for the steps inside it
        self.mode = mode
        self._document = document
        self._path: Path = ()
        self._steps: dict[str, Step] = {}
        self._taken = [*GIVEN_ROLES, *_GIVEN_VARIABLES, *IN_A_PROMPT, *_JINJA_KEYWORDS]
        self._later = {step.id for step in every_step(mode.steps) if step.id}
        types = [*_RESULT_TYPES, *(nested for kind in kinds for nested in kind.nested_types)]
        self._inner_fields = [field for kind in types for field in _fields_of(kind)] + _LOOP_FIELDS

    def check_mode(self) -> None:
        mode = self.mode
        taken = self._taken
        for table, names in (("params", mode.params), ("roles", mode.roles)):
            for name in names:
                if name in (*taken, *_FLAGS) and (table, name) != ("roles", AGENTS):
                    self._problem_at_key((table, name), f"the name `{name}` is taken")
                taken.append(name)
        self._check_roles()
        self.block("steps", mode.steps)
        if mode.result:
            self.template("result", mode.result)

    def problem(self, key: Key, text: str, word: str = "") -> None:
        """Report a problem at this key of the current step, at `word` if that is given."""
        self.problems.append(Problem(self._document.place_of(self._at(key), word), text))

    def block(self, key: str, steps: Sequence[Step]) -> None:
        """Check the steps under this key of the current step."""
        outer = self._path
        told = self.has_ended
        for index, step in enumerate(steps):
            self._path = (*outer, key, index)
            if self.has_ended and not told:
                self.problem((), "this step is unreachable. Remove it, or the `end` before it")
                told = True
            step.check(self)
            self._declare(step)
        self._path = outer

    def _declare(self, step: Step) -> None:
        if step.id is None:
            return
        earlier = self._steps.setdefault(step.id, step)
        # Steps of one kind may share an id, as in two branches. The last to run gives the value.
        if step.id in self._taken or earlier.kind != step.kind:
            self.problem("id", f"the name `{step.id}` is taken")

    def declare_ahead(self, steps: Sequence[Step]) -> None:
        """Make these steps' ids known early: in a loop, a step can use a later one's result."""
        self._steps = {step.id: step for step in every_step(steps) if step.id} | self._steps

    def roles(self, key: Key, names: Iterable[str]) -> None:
        """Report each of these roles that the mode does not have."""
        known = [*self.mode.roles, *GIVEN_ROLES]
        for name in names:
            if name not in known:
                advice = f" Add it to `roles`, or use {', '.join(known)}."
                hint = did_you_mean(name, known) or advice
                self.problem(key, f"there is no role `{name}`.{hint}", name)

    def step(self, key: Key, name: str, gives: type | tuple[type, ...], what: str) -> Step | None:
        """Return the earlier step of that id, which must be `what`."""
        kinds = gives if isinstance(gives, tuple) else (gives,)
        fitting = [known for known, step in self._steps.items() if step.gives in kinds]
        if name not in fitting:
            hint = did_you_mean(name, fitting) or " Give that step an `id`."
            self.problem(key, f"no earlier {what} has the id `{name}`.{hint}", name)
        return self._steps.get(name) if name in fitting else None

    def template(self, key: Key, source: str, extra: Iterable[str] = ()) -> Set[str] | None:
        """Check a template. Return the variables that it uses, or None if it cannot be parsed."""
        from csp.modes.format import templates

        try:
            used = templates.uses(source)
        except templates.TemplateError as error:
            self.problem(key, str(error), error.word)
            return None
        mode = self.mode
        known = [*_GIVEN_VARIABLES, *GIVEN_ROLES, *mode.params, *mode.roles, *self._steps, *extra]
        known += self.block_variables
        for name in used.variables - set(known):
            hint = did_you_mean(name, known) or f" Known here: {', '.join(known)}."
            hint = " That step has not run yet." if name in self._later else hint
            self.problem(key, f"there is no variable `{name}`.{hint}", name)
        if not re.search(r"\{[{%]", source):  # else its author knows, and single braces are code
            for name in set(re.findall(r"(?<!\$)\{ *(\w+) *\}", source)) & set(known):
                self.problem(key, f"a variable needs two braces: {{{{ {name} }}}}", name)
        self._check_fields(key, used, known)
        return used.variables

    def _check_fields(self, key: Key, used: "Uses", known: list[str]) -> None:
        for name, field in used.fields:
            gives = self._steps[name].gives if name in self._steps else str
            if name in known and gives and field not in (fields := _fields_of(gives)):
                hint = did_you_mean(field, fields) or f" It has: {', '.join(fields) or 'none'}."
                self.problem(key, f"`{name}` has no field `{field}`.{hint}", field)
        # What a package's step gives can hold anything.
        is_known = all(type(step).__module__.startswith("csp.") for step in self._steps.values())
        for field in used.inner_fields - set(self._inner_fields) if is_known else ():
            advice = " An answer has: seat, text, decision."
            hint = did_you_mean(field, self._inner_fields) or advice
            self.problem(key, f"nothing here has a field `{field}`.{hint}", field)
        for name, field, word in used.comparisons:
            words = getattr(self._steps.get(name), "decide", None)
            if field == "decision" and words is not None and word and word not in words:
                hint = did_you_mean(str(word), words) or " Add it to that step's `decide`."
                self.problem(key, f"the decision of `{name}` is never `{word}`.{hint}", str(word))

    def expression(self, key: Key, source: str) -> Set[str] | None:
        from csp.modes.format import templates

        return self.template(key, templates.as_template(source))

    def call(self, key: Key, mode: str, params: Iterable[str]) -> None:
        self.calls.append((self._at(key), mode, list(params)))

    def is_number_param(self, name: str) -> bool:
        param = self.mode.params.get(name)
        return param is not None and param.is_number

    def _check_roles(self) -> None:
        roles = self.mode.roles
        for name in [name for name, role in roles.items() if role.takes_the_rest][1:]:
            self.problem(("roles", name), "only one role can take all the other agents, with +")
        counted = [name for name, role in roles.items() if role.seats or role.takes_the_rest]
        for name, role in roles.items():
            for other in set(role.stand_ins) - {*roles, *GIVEN_ROLES}:
                hint = did_you_mean(other, [*roles, *GIVEN_ROLES])
                advice = f" For a seat, write `{name}: 1` here, and run it with --{name} {other}."
                self.problem(("roles", name), f"there is no role `{other}`.{hint or advice}", other)
            for other in set(role.stand_ins) & (roles.keys() - counted):
                self.problem(("roles", name), f"`{other}` has no seats of its own to use", other)

    def _problem_at_key(self, path: Path, text: str) -> None:
        self.problems.append(Problem(self._document.place_of_key(path), text))

    def _at(self, key: Key) -> Path:
        return (*self._path, *((key,) if isinstance(key, str) else key))


def every_step(steps: Sequence[Step]) -> Iterator[Step]:
    """Yield the steps and those inside them, in the order of the file."""
    for step in steps:
        yield step
        for _, value in step:
            if isinstance(value, list) and value and isinstance(value[0], Step):
                yield from every_step(value)


def _fields_of(kind: Any) -> list[str]:
    fields = dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ()
    stored = [field.name for field in fields]
    members = (member for base in kind.__mro__ for member in vars(base).items())
    computed = [name for name, value in members if isinstance(value, property)]
    return [name for name in (*stored, *computed) if not name.startswith("_")]
