"""One-time links, which let a browser or another machine in, and what their holder may know."""

from typing import Literal

from pydantic import Field

from csp.protocol.model import Input, Model
from csp.protocol.records import Role


class CreateLink(Input):
    role: Literal["owner", "viewer", "agent"] = Field(
        default="owner", description="An agent's is for a sidecar on another machine."
    )
    name: str | None = Field(
        default=None, max_length=500, description="Its seat. Default: named after the role."
    )
    seconds: float = Field(default=600, gt=0, le=86_400, description="How long it can be used.")


class LoginLink(Model):
    url: str = Field(description="The code is its fragment, which no server or preview is sent.")
    seat: str
    expires: str


class RedeemLink(Input):
    """The body of `POST /enter`."""

    code: str = Field(max_length=500)
    public_key: str | None = Field(
        default=None, max_length=500, description="A browser's, which then gets no token."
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
    room: str
    seat: str
    role: Role
    methods: list[str] = Field(description="Those that its role and its scopes allow.")


class OpenRoom(Model):
    name: str
    url: str


class OpenRooms(Model):
    rooms: list[OpenRoom]
