"""The route at which a signed request fires a trigger. It takes no token."""

import asyncio

from aiohttp import web

from csp.gateway.http.auth_guard import OpenRoute
from csp.gateway.hub import Hub
from csp.gateway.triggers import payloads, signatures
from csp.gateway.triggers.start_work import TriggerEvent
from csp.protocol.errors import CspError
from csp.protocol.triggers import MAX_PAYLOAD
from csp.security import vault


def routes(hub: Hub) -> list[OpenRoute]:
    hooks = {name: t for name, t in hub.room.settings.triggers.items() if t.webhook}

    async def receive(request: web.Request) -> web.Response:
        if (trigger := hooks.get(name := request.match_info["name"].lower())) is None:
            raise signatures.unsigned()
        if (request.content_length or 0) > MAX_PAYLOAD:
            raise web.HTTPRequestEntityTooLarge(MAX_PAYLOAD, request.content_length or 0)
        body = await request.clone(client_max_size=MAX_PAYLOAD).read()
        secret = await _secret(trigger.webhook or "")
        mark = signatures.verify(trigger.signature, request.headers, body, secret, hub.room.clock())
        text = payloads.text_of(body, request.content_type, request.charset)
        event = request.headers.get("X-GitHub-Event")
        if trigger.signature == "github" and payloads.is_githubs_ping(event, text):
            return web.json_response({"fired": False, "reason": "The ping has arrived."})
        hub.journal.check_space()
        cause = TriggerEvent(mark, "its webhook was called", payloads.with_its_event(event, text))
        receipt = await hub.triggers.receive(name, trigger, cause)
        await hub.synced()
        if receipt is None:
            return web.json_response({"fired": False, "reason": "It has come before."})
        answer = {"fired": receipt.run is not None, "run": receipt.run}
        waiting = {"waits": True, "reason": receipt.obstacle} if receipt.obstacle else {}
        return web.json_response(answer | waiting, status=202)

    async def _secret(key: str) -> str:
        try:
            return await asyncio.to_thread(vault.get, key)
        except CspError:  # a stranger learns nothing. `csp triggers list` says that it is missing
            raise signatures.unsigned() from None

    return [OpenRoute("POST", "/hooks/{name}", receive)] if hooks else []
