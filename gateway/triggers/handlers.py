"""The methods for triggers, and the route at which a signed request fires one with no token."""

import asyncio

from aiohttp import web

from csp.gateway.gateway import Gateway
from csp.gateway.http.auth_guard import OpenRoute
from csp.gateway.rpc.handlers.registry import Call, handles
from csp.gateway.triggers import webhooks
from csp.gateway.triggers.start_work import TriggerEvent
from csp.gateway.triggers.watcher import TriggerWatcher
from csp.protocol import methods
from csp.protocol.errors import CspError
from csp.protocol.model import Nothing
from csp.protocol.triggers import MAX_PAYLOAD, Triggers, TriggerTestRequest, TriggerTestResult
from csp.security import vault


@handles(methods.LIST_TRIGGERS)
async def _list_triggers(call: Call, _: Nothing) -> Triggers:
    return Triggers(triggers=await call.gateway.extensions[TriggerWatcher].describe())


@handles(methods.TEST_TRIGGER)
async def _try_trigger(call: Call, params: TriggerTestRequest) -> TriggerTestResult:
    return await call.gateway.extensions[TriggerWatcher].test(params)


def routes(gateway: Gateway) -> list[OpenRoute]:
    hooks = {name: t for name, t in gateway.room.settings.triggers.items() if t.webhook}

    async def receive(request: web.Request) -> web.Response:
        name = request.match_info["name"].lower()
        if (trigger := hooks.get(name)) is None:
            raise webhooks.unsigned()
        if (request.content_length or 0) > MAX_PAYLOAD:
            raise web.HTTPRequestEntityTooLarge(MAX_PAYLOAD, request.content_length or 0)
        body = await request.clone(client_max_size=MAX_PAYLOAD).read()
        secret = await _secret(trigger.webhook or "")
        now = gateway.room.clock()
        mark = webhooks.verify(trigger.signature, request.headers, body, secret, now)
        text = webhooks.text_of(body, request.content_type, request.charset)
        kind = request.headers.get("X-GitHub-Event")
        if trigger.signature == "github" and webhooks.is_githubs_ping(kind, text):
            return web.json_response({"fired": False, "reason": "The ping has arrived."})
        gateway.journal.check_space()
        event = TriggerEvent(mark, "its webhook was called", webhooks.with_its_event(kind, text))
        result = await gateway.extensions[TriggerWatcher].receive(name, trigger, event)
        await gateway.hub.synced()
        if result is None:
            return web.json_response({"fired": False, "reason": "It was already received."})
        answer = {"fired": result.run is not None, "run": result.run}
        waiting = {"waits": True, "reason": result.blocked_reason} if result.blocked_reason else {}
        return web.json_response(answer | waiting, status=202)

    async def _secret(key: str) -> str:
        try:
            return await asyncio.to_thread(vault.get, key)
        except CspError:  # the sender learns nothing. `csp triggers list` says that it is missing
            raise webhooks.unsigned() from None

    return [OpenRoute("POST", "/hooks/{name}", receive)] if hooks else []
