"""Errors that are shown to people. Each message names the cause and, if there is one, the fix."""

from enum import IntEnum

FAILED_ATTEMPTS = "failed_attempts"  # the cause of a limit that wrong tokens have reached


class Code(IntEnum):
    """JSON-RPC error codes: the specification's five, then our own."""

    PARSE_ERROR = -32700
    INVALID_REQUEST = -32600
    METHOD_NOT_FOUND = -32601
    INVALID_PARAMS = -32602
    INTERNAL_ERROR = -32603
    UNAUTHENTICATED = -32001
    FORBIDDEN = -32002
    REFUSED = -32003
    NOT_STORED = -32004
    LIMITED = -32005


class CspError(Exception):
    """A failure that needs no traceback to be understood."""


class WrongUsage(CspError):
    """A command line that is wrong in any room, in a way that argparse cannot see."""


class Refused(CspError):
    """The gateway understood a call and turned it down. `cause` may narrow down the `code`."""

    def __init__(self, message: str, code: int = Code.REFUSED, cause: str = "") -> None:
        super().__init__(message)
        self.code = code
        self.cause = cause

    @property
    def is_auth_failure(self) -> bool:
        return self.code == Code.UNAUTHENTICATED or self.cause == FAILED_ATTEMPTS


class FieldError(Refused):
    """A refusal that is about one input, which is a flag in a command and a field in a form.

    The message names the flag. `problem` names no flag, so a form can put its own label in front.
    """

    def __init__(self, field: str, problem: str, message: str = "") -> None:
        super().__init__(message or f"--{field}: {problem}", cause="field")
        self.field = field
        self.problem = problem


class Limited(Refused):
    """A call is over a limit. The same call may work later."""

    def __init__(self, message: str, retry_after: int, cause: str = "") -> None:
        super().__init__(message, Code.LIMITED, cause)
        self.retry_after = retry_after


class Unreachable(CspError):
    """The gateway did not answer, so a call may or may not have taken effect."""
