"""Tokens, keys and the one-time links that let a browser or another machine sign in."""

from typing import Literal

from pydantic import Field

from csp.protocol.model import Input, Model, Short
from csp.protocol.seats import Role


class CreateLink(Input):
    role: Literal["owner", "viewer", "agent"] = Field(
        default="owner", description="An agent's is for a sidecar on another machine."
    )
    name: Short | None = Field(default=None, description="Its seat. Default: named after the role.")
    seconds: float = Field(default=600, gt=0, le=86_400, description="How long it can be used.")


class LoginLink(Model):
    url: str = Field(description="The code is its fragment, which no server or preview is sent.")
    seat: str
    expires: str


class RedeemLink(Input):
    """The body of `POST /enter`."""

    code: Short
    public_key: Short | None = Field(
        default=None, description="A browser's, which then gets no token."
    )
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
    methods: list[str] = Field(description="Those that its role and its scopes allow.")


class TokenView(Model):
    id: str
    seat: str
    role: Role
    scopes: list[str] | None = Field(description="Null: all that the role may do.")
    created: str
    expires: str | None
    device: str = Field(description="What its browser said that it runs on, if it is of one.")
    connections: int


class Credentials(Model):
    """A seat and a token for it."""

    seat: str
    token: str
    id: str = Field(description="Names the token in lists and in the audit trail.")


class CreateToken(Input):
    role: Role = "owner"
    name: Short | None = Field(
        default=None, description="The token's seat. Default: named after the role."
    )
    scopes: list[Short] | None = Field(
        default=None, min_length=1, description="Makes a new token that can do only these."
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
