"""Diagnostics go to a file in the room's folder, never into a pane."""

import logging
import os
import sys
from io import TextIOWrapper
from logging.handlers import RotatingFileHandler

from csp.storage import files
from csp.storage.home import RoomHome

# structlog loads rich if it can, for a console that we never log to. That would cost every
# process but the chat 4 MiB and a slower start, so only this module imports it.
_HIDES_RICH = "rich" not in sys.modules
if _HIDES_RICH:
    sys.modules["rich"] = None  # type: ignore[assignment]
import structlog  # noqa: E402, TID251

if _HIDES_RICH:
    del sys.modules["rich"]

_MAX_BYTES = 2 * 1024 * 1024

log = structlog.get_logger()


class _PrivateLog(RotatingFileHandler):
    def _open(self) -> TextIOWrapper:
        os.close(os.open(self.baseFilename, os.O_WRONLY | os.O_CREAT, 0o600))
        return super()._open()


def _without_the_request(record: logging.LogRecord) -> bool:
    """aiohttp quotes the line of a request that it cannot parse, and a token may stand there."""
    if record.name == "aiohttp.server" and record.exc_info and record.exc_info[0]:
        record.msg = f"a request failed: {record.exc_info[0].__name__}"
        record.args = ()
        if record.exc_info[0].__module__ == "aiohttp.http_exceptions":
            record.exc_info = None
    return True


def log_to_file(room: RoomHome, name: str) -> None:
    """Send our own events, and the warnings of libraries, to `logs/<name>.log` as JSON lines."""
    path = files.private_folder(room.logs) / f"{name}.log"
    handler = _PrivateLog(path, maxBytes=_MAX_BYTES, backupCount=1, delay=True)
    handler.addFilter(_without_the_request)
    common: list[structlog.typing.Processor] = [
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
        structlog.processors.format_exc_info,
    ]
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            processor=structlog.processors.JSONRenderer(), foreign_pre_chain=common
        )
    )
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.raiseExceptions = False  # else a full disk prints tracebacks over the CLI
    logging.getLogger("csp").setLevel(logging.INFO)
    structlog.configure(
        processors=[*common, structlog.stdlib.ProcessorFormatter.wrap_for_formatter],
        logger_factory=structlog.stdlib.LoggerFactory(),
    )
