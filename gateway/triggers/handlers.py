"""The methods for triggers, and the route at which a signed request fires one with no token."""

import asyncio

from aiohttp import web

from csp.gateway.gateway import Gateway
from csp.gateway.http.auth_guard import OpenRoute
from csp.gateway.rpc.handlers.registry import Call, handles
from csp.gateway.triggers import payloads, signatures
from csp.gateway.triggers.start_work import TriggerEvent
from csp.gateway.triggers.watcher import TriggerWatcher
from csp.protocol import methods
from csp.protocol.errors import CspError
from csp.protocol.model import Nothing
from csp.protocol.triggers import MAX_PAYLOAD, Triggers, TriggerTestRequest, TriggerTestResult
from csp.security import vault


@handles(methods.LIST_TRIGGERS)
async def _list_triggers(call: Call, _: Nothing) -> Triggers:
    return Triggers(triggers=await call.gateway.services[TriggerWatcher].describe())


@handles(methods.TEST_TRIGGER)
async def _try_trigger(call: Call, params: TriggerTestRequest) -> TriggerTestResult:
    return await call.gateway.services[TriggerWatcher].try_out(params)


def routes(gateway: Gateway) -> list[OpenRoute]:
    hooks = {name: t for name, t in gateway.room.settings.triggers.items() if t.webhook}

    async def receive(request: web.Request) -> web.Response:
        if (trigger := hooks.get(name := request.match_info["name"].lower())) is None:
            raise signatures.unsigned()
        if (request.content_length or 0) > MAX_PAYLOAD:
            raise web.HTTPRequestEntityTooLarge(MAX_PAYLOAD, request.content_length or 0)
        body = await request.clone(client_max_size=MAX_PAYLOAD).read()
        secret = await _secret(trigger.webhook or "")
        mark = signatures.verify(
            trigger.signature, request.headers, body, secret, gateway.room.clock()
        )
        text = payloads.text_of(body, request.content_type, request.charset)
        event = request.headers.get("X-GitHub-Event")
        if trigger.signature == "github" and payloads.is_githubs_ping(event, text):
            return web.json_response({"fired": False, "reason": "The ping has arrived."})
        gateway.journal.check_space()
        cause = TriggerEvent(mark, "its webhook was called", payloads.with_its_event(event, text))
        receipt = await gateway.services[TriggerWatcher].receive(name, trigger, cause)
        await gateway.hub.synced()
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
