import json

import pytest
from pydantic_ai.exceptions import ModelHTTPError, ModelRateLimitError

from csp.api_seat import failures, model_factory
from csp.api_seat.model_client import ModelError
from csp.config import providers
from csp.config.csp_toml import Config
from csp.protocol.errors import CspError
from csp.security import vault
from tests.rig import wire_anthropic, wire_chat
from tests.rig.dialogue import Reply
from tests.rig.wire import sse
from tests.support.model import call, in_turn

PATHS = {
    "anthropic": "/v1/messages",
    "responses": "/v1/responses",
    "chat": "/v1/chat/completions",
    "azure": "/openai/v1/chat/completions",
    "ollama": "/v1/chat/completions",
}


@pytest.fixture
def no_pauses(monkeypatch):
    decide = failures.pause_after
    monkeypatch.setattr(failures, "pause_after", lambda *words: decide(*words) and 0)


async def test_a_call_and_its_result_cross_each_wire_and_are_counted(loop, model, protocol):
    (loop.folder / "a.txt").write_text("héllo\n")
    model.script = in_turn(call("read", path="a.txt"), "It says héllo.")
    assert await loop.take("What is in it?") == "It says héllo."
    first, second = model.turns
    assert (first.text, second.tool_results) == ("What is in it?", ["1\théllo"])
    assert "Be brief." in second.system
    assert model.last_path.partition("?")[0] == PATHS[protocol]
    assert model.last_headers["authorization"] == "Bearer the-key"
    counted = loop.total.input_tokens, loop.total.cache_read_tokens, loop.total.output_tokens
    assert (counted, loop.total.tool_calls, loop.total.estimated) == ((222, 100, 44), 1, False)


async def test_half_a_surrogate_pair_does_not_spoil_the_conversation(loop, model, protocol):
    model.script = in_turn(Reply("Half \ud83d.", reasoning="\ude00"), "Next.")
    assert await loop.take("Go") == "Half \ufffd."
    assert await loop.take("Go on") == "Next."


@pytest.mark.parametrize("finish_reason", ["tool_calls", None], ids=["whole", "cut"])
async def test_half_a_pair_in_a_call_without_usage_is_counted(
    loop, model, monkeypatch, no_pauses, finish_reason
):
    function = {"name": "read", "arguments": '{"path": "\ud83d"}'}
    delta = {"tool_calls": [{"index": 0, "id": "c", "type": "function", "function": function}]}
    choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
    spoilt, stream = [sse({"id": "a", "model": "m", "choices": [choice]})], wire_chat.stream
    monkeypatch.setattr(
        wire_chat, "stream", lambda body, answer: spoilt if answer.calls else stream(body, answer)
    )
    model.script = in_turn(call("read"), "Next.")
    assert await loop.take("Go") == "Next."
    assert loop.total.estimated


async def test_half_a_surrogate_pair_in_the_name_of_an_argument_is_fixed(loop, model, monkeypatch):
    block = wire_anthropic._block

    def with_input_at_the_start(index, start, deltas):
        if start["type"] == "tool_use":
            return block(index, start | {"input": {"\ud83d": "a"}}, [])
        return block(index, start, deltas)

    monkeypatch.setattr(wire_anthropic, "_block", with_input_at_the_start)
    loop.connect("anthropic")
    model.script = in_turn(call("read"), "Sorry.", "Next.")
    assert await loop.take("Go") == "Sorry."
    assert await loop.take("Go on") == "Next."


async def test_a_cut_stream_and_passing_errors_are_tried_again(loop, model, protocol, no_pauses):
    cut, limited = Reply("Half a", is_cut=True), Reply(status=429, retry_after=0)
    model.script = in_turn(cut, limited, Reply(status=500), Reply(status=529), "Whole.")
    assert await loop.take("Go") == "Whole."
    assert [note.rpartition("Try ")[2][:6] for note in loop.notes] == [
        f"{n} of 5" for n in (2, 3, 4, 5)
    ]
    assert "Half a" not in model.last_request
    assert loop.total.estimated  # the cut stream is billed too


@pytest.mark.parametrize(
    ("reply", "requests", "words"),
    [
        (Reply(status=500), 5, "HTTP 500: stub error 500"),
        (Reply(status=400), 1, "HTTP 400: stub error 400"),
        (Reply(status=401), 1, "stub needs a key"),
        (Reply(status=404), 1, "There is no m at http"),
        (Reply(status=429, retry_after=3600), 1, "Rate limit at stub, for 60m"),
        (Reply(status=429, error={"code": "insufficient_quota"}), 1, "out of credit"),
    ],
)
async def test_an_error_that_no_retry_can_fix_is_reported(
    loop, model, no_pauses, reply, requests, words
):
    model.script = lambda _: reply
    with pytest.raises(ModelError, match=words):
        await loop.take("Go")
    assert len(model.turns) == requests


def test_the_providers_own_pause_is_kept():
    assert failures.pause_after(ModelRateLimitError("m", "", retry_after=17), 1, 0.5) == 17


def test_other_pauses_double_until_the_last_try():
    pauses = [failures.pause_after(ModelRateLimitError("m", ""), n, 0) for n in range(1, 6)]
    assert pauses == [1, 2, 4, 8, None]


def test_any_error_is_tried_again_if_the_provider_says_so():
    assert failures.pause_after(ModelHTTPError(409, "m", headers={"x-should-retry": "true"}), 1, 0)


async def test_a_conversation_with_reasoning_and_calls_goes_on_with_any_other(loop, model):
    loop.connect("anthropic")
    model.script = in_turn(Reply(tool=("list", {}), reasoning="Look first."), "Empty.", *"abcd")
    await loop.take("What is here?")
    thought = json.loads(model.last_request)["messages"][1]["content"][0]
    assert (thought["thinking"], thought["signature"]) == ("Look first.", "signed")
    for protocol in ("responses", "chat", "ollama", "anthropic"):
        loop.connect(protocol, "other")
        await loop.take("Again")
        assert "Empty." in model.last_request


@pytest.mark.parametrize(
    ("word", "variables", "url"),
    [
        ("api:ollama/llama3:8b", {}, "http://localhost:11434"),
        ("API:Ollama/x", {"OLLAMA_HOST": "box"}, "http://box:11434"),
        ("ollama/x", {"OLLAMA_HOST": "box:99"}, "http://box:99"),
        ("ollama/x", {"OLLAMA_HOST": ":11434"}, "http://127.0.0.1:11434"),
        ("ollama/x", {"OLLAMA_HOST": "http://:99/"}, "http://127.0.0.1:99"),
        ("ollama/x", {"OLLAMA_HOST": '"0.0.0.0"'}, "http://127.0.0.1:11434"),
        ("ollama/x", {"OLLAMA_HOST": "::1"}, "http://[::1]:11434"),
        ("ollama/x", {"OLLAMA_HOST": "[::]:99"}, "http://[::1]:99"),
        ("ollama/x", {"OLLAMA_HOST": "box/llm"}, "http://box:11434/llm"),
        ("ollama/x", {"OLLAMA_HOST": "https://box"}, "https://box"),
        (
            "azure/x",
            {"AZURE_OPENAI_ENDPOINT": "https://a/", "AZURE_OPENAI_API_KEY": "k"},
            "https://a",
        ),
        ("api:anthropic", {"ANTHROPIC_API_KEY": "k"}, "https://api.anthropic.com"),
    ],
)
def test_the_address_follows_the_makers_own_variables(monkeypatch, word, variables, url):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert providers.find(word, Config()).url == url


@pytest.mark.parametrize(
    ("word", "words"),
    [
        ("api:olama/x", "Did you mean ollama"),
        ("api:ollama", "The model is missing"),
        ("api:openai/x", "csp keys set OPENAI_API_KEY"),
        ("api:own/x", r"`url` under \[providers.own\]"),
    ],
)
def test_what_could_not_be_called_is_refused_with_its_fix(word, words):
    with pytest.raises(CspError, match=words):
        providers.find(word, Config.model_validate({"providers": {"own": {}}}))


def test_a_key_comes_from_the_vault_first_and_goes_to_no_other_provider(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "of-the-environment")
    settings = Config.model_validate({"providers": {"own": {"url": "http://localhost:1/v1"}}})
    openai, own = (providers.find(word, settings) for word in ("openai/x", "own/x"))
    assert model_factory.key_of(openai, "seat", "room") == "of-the-environment"
    vault.put("openai_api_key", "of-the-vault")
    assert model_factory.key_of(openai, "seat", "room") == "of-the-vault"
    assert (
        model_factory.model_for(own, model_factory.key_of(own, "s", "r")).client.api_key == "none"
    )


@pytest.mark.parametrize("url", ["http://:8080/v1", "http://box:99999", "http://box:port"])
def test_an_address_without_a_host_or_with_a_wrong_port_is_refused(monkeypatch, url):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "k")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", url)
    with pytest.raises(CspError, match="ANTHROPIC_BASE_URL: write an address"):
        providers.find("anthropic", Config())
