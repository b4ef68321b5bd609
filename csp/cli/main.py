"""Run the command, and turn its errors into one clear line."""

import errno
import io
import os
import sys

from csp import legacy
from csp.cli import command_table, parsing, room_selection
from csp.cli.support.output import warn
from csp.protocol.errors import CspError, WrongUsage
from csp.storage.home import current_seat
from csp.system import proxies


def main(words: list[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # the locale may lack a message's letters
    legacy.attach()
    if words is None and "_ARGCOMPLETE" in os.environ:  # the shell asks what may follow
        from csp.cli.commands.completion import complete_for_shell

        complete_for_shell()
    os.environ.update(proxies.exempting_loopback(os.environ))  # for all that this one starts
    arguments = parsing.parse(sys.argv[1:] if words is None else words)
    try:
        seat = current_seat()
        if seat and arguments.name_of_command not in command_table.ALLOWED_IN_A_SEAT:
            raise CspError(
                f"`csp {arguments.name_of_command}` is refused inside a seat, and this is {seat}. "
                "Run it in a terminal of your own."
            )
        with room_selection.room_of(arguments):
            status: int = arguments.run(arguments) or 0
        sys.stdout.flush()
    except BrokenPipeError:  # as in `csp log | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except TimeoutError:
        return _fail("The gateway did not answer in time. Try `csp doctor`.")
    except WrongUsage as error:
        return _fail(str(error), status=2)
    except UnicodeDecodeError as error:  # such as an answer that is typed at a prompt
        return _fail(
            f"{error.object[error.start :][:20]!r} in the input is not {error.encoding} text."
        )
    except CspError as error:
        return _fail(str(error))
    except ValueError as error:
        return _fail(_describe_wrong_params(error))
    except OSError as error:
        is_full = error.errno in (errno.ENOSPC, errno.EDQUOT)
        return _fail(
            f"{error}. `csp doctor` checks the disk that CSP uses." if is_full else str(error)
        )
    except KeyboardInterrupt:
        return 130
    return status


def _describe_wrong_params(error: ValueError) -> str:
    """Say which argument a method's params have refused. Any other error is raised again."""
    from pydantic import ValidationError  # `csp send` never loads it

    from csp.protocol.model import describe

    if not isinstance(error, ValidationError):
        raise error
    return describe(error)


def _fail(message: str, status: int = 1) -> int:
    warn(message)
    return status
