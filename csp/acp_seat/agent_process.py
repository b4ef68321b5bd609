"""Start an ACP agent, connect to it, and explain what goes wrong with it."""

import asyncio
import contextlib
import os
import signal
import subprocess
from collections.abc import Awaitable, Mapping
from importlib.metadata import version
from typing import Any, Self, TypeVar

import acp
from acp import schema
from acp.connection import StreamEvent
from pydantic import ValidationError

from csp.protocol.errors import CspError
from csp.protocol.text import how_it_ended, one_line
from csp.storage.logs import log
from csp.system import process_group
from csp.system.tasks import BackgroundTasks

T = TypeVar("T")

_MAX_LINE_BYTES = 32 << 20
_MAX_JUNK_LINES = 10_000  # in a row
_EXIT_SECONDS = 2.0
_AUTH_REQUIRED = acp.RequestError.auth_required().code
_CAPABILITIES = schema.ClientCapabilities(
    session=schema.ClientSessionCapabilities(compaction=schema.CompactionCapabilities()),
    elicitation=schema.ElicitationCapabilities(form=schema.ElicitationFormCapabilities()),
)


class AgentError(CspError):
    """The agent has answered a call with an error."""


class NeedsLogin(CspError):
    """The agent refuses to work until the user signs in."""


class AgentProcess:
    """One run of an agent. `call` turns each way in which a call can fail into a clear error."""

    connection: acp.core.ClientSideConnection
    about: schema.InitializeResponse

    def __init__(self, process: asyncio.subprocess.Process, program: str) -> None:
        self.last_result: dict[str, Any] = {}  # whole, since the SDK drops a turn's `usage`
        self._process = process
        self._program = program
        self._cleanup = contextlib.AsyncExitStack()
        self._tasks = BackgroundTasks()
        self._messages = asyncio.StreamReader()
        self._has_ended = False
        self._fault = ""  # why CSP has stopped reading
        self._last_output = ""  # that was no message

    @classmethod
    async def start(cls, command: list[str], environment: Mapping[str, str], client: Any) -> Self:
        try:
            process = await asyncio.create_subprocess_exec(
                *command,
                env=environment,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                limit=_MAX_LINE_BYTES,
                start_new_session=True,  # so it cannot take the pane, and its children end with it
            )
        except OSError as error:
            raise CspError(f"Cannot run {command[0]}: {error.strerror}.") from None
        agent = cls(process, os.path.basename(command[0]))
        await agent._connect(client)
        return agent

    @property
    def is_running(self) -> bool:
        return not self._has_ended and self._process.returncode is None

    async def initialize(self) -> None:
        ours = schema.Implementation(name="csp", version=version("csp-sidecar"))
        self.about = schema.InitializeResponse(protocol_version=acp.PROTOCOL_VERSION)
        asking = self.connection.initialize(acp.PROTOCOL_VERSION, _CAPABILITIES, ours)
        self.about = await self.call(asking)
        if self.about.protocol_version != acp.PROTOCOL_VERSION:
            raise CspError(
                f"{self._program} speaks version {self.about.protocol_version} of ACP, and CSP "
                f"speaks version {acp.PROTOCOL_VERSION}. Update the one that is older."
            )

    async def call(self, request: Awaitable[T]) -> T:
        watching = self._tasks.start(self._notice_exit())
        try:
            return await request
        except acp.RequestError as error:
            if error.code == _AUTH_REQUIRED:
                raise NeedsLogin(self._login_advice()) from None
            details = error.data.get("details", "") if isinstance(error.data, dict) else ""
            raise AgentError(one_line(f"{self._program} says: {error} {details}", 400)) from None
        except ValidationError as error:
            log.error("an answer is not valid", cause=str(error))
            raise CspError(f"An answer of {self._program} is not valid ACP.") from None
        except ConnectionError:
            raise CspError(await self._describe_end()) from None
        finally:
            watching.cancel()

    def describe_silence(self, seconds: float) -> str:
        problem = f"{self._program} did not answer in {seconds:g} seconds."
        return f"{problem} Check that this command starts it in ACP mode.{self._output_quoted()}"

    async def close(self) -> None:
        """Let the agent store its conversation and exit. Then kill all that is left of it."""
        self._has_ended = True
        try:
            process_group.send(self._process.pid, signal.SIGTERM)
            await self._wait_for_exit()
        finally:
            await self._cleanup.aclose()

    async def _connect(self, client: Any) -> None:
        assert self._process.stdin
        self.connection = acp.connect_to_agent(
            client,
            self._process.stdin,
            self._messages,
            use_unstable_protocol=True,  # for questions
            observers=[self._keep_result],
        )
        self._cleanup.push_async_callback(self._disconnect)
        self._tasks.start(self._read_messages())
        self._tasks.start(self._read_errors())
        supervising = process_group.supervised(self._process.pid, grace_seconds=2)
        await self._cleanup.enter_async_context(supervising)

    async def _disconnect(self) -> None:
        await self._tasks.close()
        with contextlib.suppress(ConnectionError):
            await self.connection.close()

    def _keep_result(self, event: StreamEvent) -> None:
        result = event.message.get("result")
        if event.direction == "incoming" and isinstance(result, dict):
            self.last_result = result

    async def _read_messages(self) -> None:
        """Hand the messages on to the SDK. Other lines are kept, to explain a failure."""
        assert self._process.stdout
        junk_lines = 0
        try:
            async for line in self._process.stdout:
                if line.lstrip().startswith(b"{"):
                    junk_lines = 0
                    self._messages.feed_data(line)
                    continue
                self._note_output(line)
                junk_lines += 1
                if junk_lines > _MAX_JUNK_LINES:
                    self._fault = "prints text that is not ACP"
                    return
        except ValueError:
            self._fault = f"has sent a message of over {_MAX_LINE_BYTES >> 20} MiB"
        finally:
            self._has_ended = True
            self._messages.feed_eof()

    async def _read_errors(self) -> None:
        assert self._process.stderr
        while data := await self._process.stderr.read(1 << 16):
            self._note_output(data)

    async def _notice_exit(self) -> None:
        """End its children with it. One that keeps its output open hides the exit from `wait`."""
        while self._process.returncode is None:  # noqa: ASYNC110
            await asyncio.sleep(_EXIT_SECONDS)
        process_group.send(self._process.pid, signal.SIGKILL)

    def _note_output(self, data: bytes) -> None:
        if text := data.decode(errors="replace").strip():
            log.info("the agent printed", text=text[-2000:])
            self._last_output = one_line(text.splitlines()[-1], 200)

    async def _wait_for_exit(self) -> None:
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._process.wait(), _EXIT_SECONDS)

    async def _describe_end(self) -> str:
        if not self._fault:
            await self._wait_for_exit()
        status = self._process.returncode
        if status is None:
            ending = "closed its connection"
        else:
            ending = f"was killed by signal {-status}" if status < 0 else how_it_ended(status)
        return f"{self._program} {self._fault or ending}.{self._output_quoted()}"

    def _output_quoted(self) -> str:
        return f" It last printed: {self._last_output}" if self._last_output else ""

    def _login_advice(self) -> str:
        ways = "; ".join(each.description or each.name for each in self.about.auth_methods or [])
        offer = f" It offers: {one_line(ways, 250)}" if ways else ""
        return f"{self._program} needs a login. Run it in another terminal, and sign in.{offer}"
