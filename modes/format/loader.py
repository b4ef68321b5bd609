"""Turn a mode's text into a checked `Mode`, together with the modes that it calls."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from pydantic import ValidationError
from pydantic.json_schema import models_json_schema
from pydantic_core import ErrorDetails

from csp.modes.format import document
from csp.modes.format.document import Document, InvalidDocument, Problem, SourcePosition
from csp.modes.format.schema import Mode, Param, Step
from csp.modes.format.scope import Scope
from csp.parsing import parse_hints
from csp.protocol.errors import CspError
from csp.protocol.model import Input
from csp.protocol.names import did_you_mean

Kinds = Mapping[str, type[Step]]


class ModeSource(NamedTuple):
    name: str
    text: str
    origin: str  # for a message: a path, or "built in"


class LoadedMode(NamedTuple):
    source: ModeSource
    mode: Mode


def load(
    source: ModeSource,
    find: Callable[[str], ModeSource],
    kinds: Kinds,
    callers: tuple[str, ...] = (),
) -> dict[str, LoadedMode]:
    """Return the mode and all that it calls, by name. `find` raises CspError for an unknown one."""
    try:
        read = document.read(source.text)
        mode = _validate(read, kinds)
    except InvalidDocument as error:
        problems = error.problems
        if pasted := parse_hints.from_pasting(source.text):
            line, cause = pasted
            problems.append(Problem(SourcePosition(line), f"This line {cause}."))
        raise InvalidDocument(problems, source.origin) from None
    scope = Scope(mode, read, kinds.values())
    chain = (*callers, source.name)
    scope.check_mode()
    loaded = {source.name: LoadedMode(source, mode)}
    for path, name, params in scope.calls:
        try:
            if name in chain:
                loop = " -> ".join([*chain, name])
                raise CspError(f"modes call each other in an endless loop: {loop}")
            if name not in loaded:
                loaded |= load(find(name), find, kinds, chain)
            _check_arguments(name, loaded[name].mode, params)
        except InvalidDocument:
            raise
        except CspError as error:
            scope.problem(path, str(error))
    if scope.problems:
        raise InvalidDocument(scope.problems, source.origin)
    return loaded


def json_schema(kinds: Kinds) -> dict[str, Any]:
    models: list[type[Input]] = [Mode, *kinds.values()]
    definitions = models_json_schema([(model, "validation") for model in models])[1]["$defs"]
    definitions["Step"] = {"anyOf": [{"$ref": f"#/$defs/{k.__name__}"} for k in kinds.values()]}
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return {**dialect, **definitions.pop("Mode"), "$defs": definitions}


def _check_arguments(name: str, mode: Mode, given: list[str]) -> None:
    known = [*mode.params, *mode.roles]
    for key in given:
        if key not in known:
            raise CspError(f"{name} has no parameter or role `{key}`.{did_you_mean(key, known)}")
    for key, param in mode.params.items():
        if param.default is None and key not in given:
            raise CspError(f"{name} needs `{key}`: give it under `with`")


def _validate(read: Document, kinds: Kinds) -> Mode:
    if not isinstance(read.data, dict):
        raise document.invalid("a mode is a mapping of keys, with at least `steps`")
    try:
        return Mode.model_validate(read.data, context={"kinds": kinds})
    except ValidationError as error:
        raise InvalidDocument([_explain(each, read, kinds) for each in error.errors()]) from None


def _explain(problem: ErrorDetails, read: Document, kinds: Kinds) -> Problem:
    path = tuple(part for part in problem["loc"] if part != "[key]")
    key = next((part for part in reversed(path) if isinstance(part, str)), "")
    if problem["type"] == "extra_forbidden":
        known = _keys_beside(path, read, kinds)
        hint = did_you_mean(key, known) or f" Known here: {', '.join(known)}."
        return Problem(read.place_of_key(path), f"unknown key `{key}`.{hint}")
    if problem["type"] == "missing":
        return Problem(read.place_of(path), f"`{key}` is missing")
    if problem["input"] is None and problem["type"].endswith("_type") and path[-1] == key:
        return Problem(read.place_of_key(path), f"`{key}` is empty. Give it a value")
    text = problem["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    text = "write a number of seconds" if key == "timeout" and "parse" in text else text
    place = read.place_of_key(path) if "[key]" in problem["loc"] else read.place_of(path)
    return Problem(place, f"{key}: {text}" if isinstance(path[-1], str) else text)


def _keys_beside(path: document.Path, read: Document, kinds: Kinds) -> list[str]:
    siblings = [str(other[-1]) for other in read.keys if other[:-1] == path[:-1]]
    kind = next((kinds[key] for key in siblings if key in kinds), None)
    model = Mode if len(path) == 1 else Param if path[0] == "params" or kind is None else kind
    return [field.alias or name for name, field in model.model_fields.items()]
