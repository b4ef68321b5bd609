"""Run `csp finder`, which searches. It starts at the first query, and ends when it is idle.

So the gateway never loads a parser or a model, and no search holds up the room.
"""

import asyncio
import contextlib
import os
import subprocess
from asyncio.subprocess import Process
from typing import BinaryIO

from csp.protocol.errors import Refused
from csp.protocol.search import Hits, SearchRequest
from csp.storage import files
from csp.storage.home import RoomHome
from csp.storage.locations import csp_command

_ANSWER_SECONDS = 90.0
_LONGEST_ANSWER = 4 * 1024 * 1024


class SearchProcess:
    def __init__(self, home: RoomHome) -> None:
        self._home = home
        self._errors = home.logs / "finder.stderr"
        self._process: Process | None = None
        self._lock = asyncio.Lock()
        self._owes_an_answer = False  # to a caller who has left

    async def ask(self, request: SearchRequest) -> Hits:
        async with self._lock:
            for _ in range(2):  # it may have ended just now, for being idle
                with contextlib.suppress(OSError, ValueError):
                    async with asyncio.timeout(_ANSWER_SECONDS):
                        return await self._exchange(request)
                await self.close()
        raise Refused(f"The search failed, or took too long. {self._errors} may say why.")

    async def close(self) -> None:
        process = self._process
        self._process = None
        self._owes_an_answer = False
        if process:
            with contextlib.suppress(ProcessLookupError):
                process.kill()  # its index is written in transactions
            await process.communicate()

    async def _exchange(self, request: SearchRequest) -> Hits:
        process = self._process = self._process or await self._start()
        assert process.stdin
        assert process.stdout
        if self._owes_an_answer:
            await process.stdout.readline()
        self._owes_an_answer = True
        process.stdin.write(request.model_dump_json().encode() + b"\n")
        answer = await process.stdout.readline()
        self._owes_an_answer = False
        return Hits.model_validate_json(answer)

    def _new_log(self) -> BinaryIO:
        try:
            files.write_private(self._errors, "")
        except OSError:  # a full disk is no reason not to search
            return open(os.devnull, "ab")
        return self._errors.open("ab")

    async def _start(self) -> Process:
        with self._new_log() as errors:
            return await asyncio.create_subprocess_exec(
                *csp_command("finder", "--room", self._home.name),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                limit=_LONGEST_ANSWER,
                start_new_session=True,
            )
