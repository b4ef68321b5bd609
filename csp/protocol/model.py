"""The base of every model, and validation errors in plain words."""

import functools
from collections.abc import Collection
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from csp.protocol.limits import MAX_PAGE
from csp.protocol.names import did_you_mean

Seq = Annotated[int, Field(ge=0)]  # a place in the journal
Short = Annotated[str, Field(max_length=500)]  # a name, a key, or a few words
AnyCase = BeforeValidator(lambda word: word.lower() if isinstance(word, str) else word)

_MAX_PROBLEMS = 10


class Model(BaseModel):
    """Ignores unknown fields, so that an older reader accepts what a newer one has added."""

    model_config = ConfigDict(
        frozen=True, validate_by_name=True, serialize_by_alias=True, defer_build=True
    )


class Input(Model):
    """Refuses unknown fields: in a call or a settings file they are mistakes."""

    model_config = ConfigDict(extra="forbid")


def describe(error: ValidationError, known_keys: Collection[str] = ()) -> str:
    """Name each field that is wrong and why, without repeating its value."""
    problems = []
    for problem in error.errors(include_url=False, include_input=False)[:_MAX_PROBLEMS]:
        where = ".".join(map(str, problem["loc"]))[:200]
        if problem["type"] == "extra_forbidden":
            key = str(problem["loc"][-1])[:200]
            misplaced = " It belongs in another table, or at the top level."
            hint = misplaced if key in known_keys else did_you_mean(key, known_keys)
            problems.append(f"{where}: unknown key.{hint}")
        else:
            message = problem["msg"].removeprefix("Value error, ")
            message = "it should be a table of keys" if problem["type"] == "model_type" else message
            problems.append(f"{where}: {message}" if where else message)
    return "; ".join(problems)


@functools.cache
def keys_of(model: type[BaseModel]) -> set[str]:
    """Return the field names of `model` and of every model inside it."""
    schema = model.model_json_schema()
    parts = [schema, *schema.get("$defs", {}).values()]
    return {key for part in parts for key in part.get("properties", {})}


class Nothing(Input):
    """The params of a method that takes none."""


class JsonObject(Model):
    model_config = ConfigDict(extra="allow")


class PageRequest(Input):
    limit: int = Field(default=100, ge=0, le=MAX_PAGE, description="Long items shorten a page.")
    after: Seq = 0
    before: Seq | None = None
    oldest: bool = Field(default=False, description="Return the oldest matches, not the newest.")
