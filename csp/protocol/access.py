"""Tokens, keys and the one-time links that let a browser or another machine sign in."""

from typing import Literal

from pydantic import Field

from csp.protocol.model import Input, Model, Short
from csp.protocol.seats import Role


class CreateLink(Input):
    role: Literal["owner", "viewer", "agent"] = Field(
        default="owner", description="Use `agent` for a seat on another machine."
    )
    name: Short | None = Field(default=None, description="The seat. Default: the role's name.")
    seconds: float = Field(default=600, gt=0, le=86_400, description="How long the link is valid.")


class LoginLink(Model):
    url: str = Field(description="The code follows the `#`, so no server or preview receives it.")
    seat: str
    expires: str


class RedeemLink(Input):
    """The body of `POST /enter`."""

    code: Short
    public_key: Short | None = Field(default=None, description="A browser's key. It gets no token.")
    cookie: bool = Field(default=False, description="Refused if true.")


class Challenge(Model):
    """The answer to `GET /enter`: what a browser signs to make one request."""

    room: str
    challenge: str


class SignInResult(Model):
    """The answer to `POST /enter`."""

    room: str
    seat: str
    role: Role
    token: str
    id: str


class Caller(Model):
    """Who makes a call, and what that caller may do."""

    room: str
    seat: str
    role: Role
    methods: list[str] = Field(description="The methods that the caller's role and scopes allow.")


class TokenView(Model):
    id: str
    seat: str
    role: Role
    scopes: list[str] | None = Field(description="Null allows all the methods of the role.")
    created: str
    expires: str | None
    device: str = Field(description="The device that a signed-in browser reported.")
    connections: int


class Credentials(Model):
    """A seat and a token for it."""

    seat: str
    token: str
    id: str = Field(description="Names the token in lists and in the audit trail.")


class CreateToken(Input):
    role: Role = "owner"
    name: Short | None = Field(default=None, description="The seat. Default: the role's name.")
    scopes: list[Short] | None = Field(
        default=None, min_length=1, description="Create a new token limited to these scopes."
    )


class Tokens(Model):
    tokens: list[TokenView]


class OneToken(Input):
    id: Short


class OneKey(Input):
    name: Short


class Secret(Model):
    name: str
    value: str
