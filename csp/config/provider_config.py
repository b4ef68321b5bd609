"""Who serves a model, and how an API seat names one: `api:PROVIDER/MODEL`."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from csp.protocol.model import AnyCase, Input
from csp.protocol.names import check_key_name

PREFIX = "api:"
_HIGHEST_PORT = 65_535

Protocol = Literal["chat", "responses", "anthropic", "azure", "ollama"]
Thinking = Literal["off", "low", "medium", "high"]


def names_a_model(word: str) -> bool:
    return word.lower().startswith(PREFIX)


def check_address(url: str) -> str:
    host = r"\[[^\s/?#@\]]+\]|[^\s/?#@:\[\]]+"
    found = re.fullmatch(rf"(?i)https?://(?:{host})(?::(\d{{1,5}})?)?(?:/[^\s?#]*)?", url)
    if not found or int(found[1] or 0) > _HIGHEST_PORT:
        raise ValueError('write an address such as "http://localhost:8080/v1", with no login in it')
    return url.rstrip("/")


class ProviderConfig(Input):
    """What is left out comes from the built-in provider of the same name."""

    protocol: Annotated[Protocol, AnyCase] = "chat"
    url: Annotated[str, AfterValidator(check_address)] | None = None
    key: Annotated[str, AfterValidator(check_key_name)] | None = None  # its name, never its value
    window: int | None = Field(default=None, ge=1000)  # tokens
    thinking: Annotated[Thinking, AnyCase] | None = None
