"""Who serves a model, and how an API seat names one: `api:PROVIDER/MODEL`."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from csp.protocol.model import Input
from csp.protocol.names import check_key_name

PREFIX = "api:"

Protocol = Literal["chat", "responses", "anthropic", "azure", "ollama"]
Thinking = Literal["off", "low", "medium", "high"]
_ANY_CASE = BeforeValidator(lambda word: str(word).lower())


def names_a_model(word: str) -> bool:
    return word.lower().startswith(PREFIX)


def check_address(url: str) -> str:
    if not re.fullmatch(r"(?i)https?://[^\s/?#@]+(?:/[^\s?#]*)?", url):
        raise ValueError('write an address such as "http://localhost:8080/v1", with no login in it')
    return url.rstrip("/")


class ProviderConfig(Input):
    """What is left out comes from the built-in provider of the same name."""

    protocol: Annotated[Protocol, _ANY_CASE] = "chat"
    url: Annotated[str, AfterValidator(check_address)] | None = None
    key: Annotated[str, AfterValidator(check_key_name)] | None = None  # its name, never its value
    window: int | None = Field(default=None, ge=1000)  # tokens
    thinking: Annotated[Thinking, _ANY_CASE] | None = None
