"""Calls and streams over plain requests, for a browser without WebSockets."""

import json


async def test_a_channel_answers_only_the_token_that_opened_it_and_ends_with_that(api):
    async def next_frame():
        return (await stream.content.readuntil(b"\n\n")).decode().removeprefix("data: ").strip()

    async def post(token, channel):
        call = {"jsonrpc": "2.0", "id": 7, "method": "caller.get"}
        headers, url = {"X-Auth-Token": token}, f"{api.url}/channel?id={channel}"
        async with api.http.post(url, headers=headers, json=call) as answer:
            return answer.status

    ann = await api.call("token.create", role="viewer", name="ann")
    bob = await api.call("token.create", role="viewer", name="bob")
    assert (await api.fetch("/channel", {})).status == 401
    async with api.http.get(f"{api.url}/channel", headers={"X-Auth-Token": ann["token"]}) as stream:
        channel = await next_frame()
        assert (await post("", channel), await post(bob["token"], channel)) == (401, 400)
        assert (await post(ann["token"], "other"), await post(ann["token"], channel)) == (400, 204)
        assert json.loads(await next_frame())["result"]["seat"] == "ann"
        await api.call("seat.remove", seat="ann")
        assert b"data" not in await stream.content.read()
