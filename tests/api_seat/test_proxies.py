"""Requests to loopback go around the user's proxy, and errors through a proxy name it."""

import contextlib
import http.server
import os
import subprocess
import sys
import threading

import pytest

from csp.api_seat import failures, model_factory
from csp.api_seat.model_client import ModelClient, ModelError
from csp.config import csp_toml, providers
from csp.config.mcp_servers import ServerConfig
from csp.mcp.client import ServerPool
from csp.protocol.errors import CspError
from csp.system import proxies
from csp.telegram import api as telegram
from tests.api_seat.conftest import PATHS
from tests.support.model import in_turn

ELSEWHERE = "models.invalid"  # no name under .invalid exists, so only the test's proxy is reached


class RefusingProxy(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.targets.append(self.path)
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.send_error(403)

    do_GET = do_CONNECT = do_POST

    def log_message(self, *_):
        pass


@pytest.fixture
def proxy(monkeypatch):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), RefusingProxy) as server:
        server.targets = []
        server.address = f"127.0.0.1:{server.server_port}"
        for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
            monkeypatch.delenv(name)
        for name in ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"):
            monkeypatch.setenv(name, f"http://me:hunter2@{server.address}")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def endpoint_at(url, protocol="chat"):
    settings = {"providers": {"stub": {"url": url, "protocol": protocol}}}
    return providers.find("stub/m", csp_toml.Config.model_validate(settings))


def assert_names(proxy, error):
    assert f"the proxy http://{proxy.address}" in str(error)
    assert "hunter2" not in str(error)


@pytest.mark.parametrize("protocol", PATHS)
async def test_a_model_on_loopback_is_called_directly(proxy, loop, model, protocol):
    loop.connect(protocol)
    model.script = in_turn("Hello.")
    assert await loop.take("Hi") == "Hello."
    assert proxy.targets == []


async def test_ollama_is_asked_for_its_window_directly(proxy, model):
    await model_factory.window_at_ollama(endpoint_at(model.url, "ollama"))
    assert proxy.targets == []


@pytest.mark.parametrize(
    "host",
    [
        "localhost",
        "LocalHost.",
        "api.localhost",
        "127.0.0.2",
        "127.1",
        "0.0.0.0",
        "[::1]",
        "[::]",
        "[::ffff:127.0.0.1]",
    ],
)
def test_loopback_is_known_in_every_spelling(proxy, host):
    assert proxies.for_url(f"http://{host}:1/") is None
    assert proxies.for_url(f"https://{host}/") is None


@pytest.mark.parametrize("host", ["localhost.invalid", "127.0.0.1.invalid", "192.0.2.1"])
def test_another_host_has_the_proxy_unless_the_user_exempts_it(proxy, host, monkeypatch):
    assert proxy.address in proxies.for_url(f"http://{host}:1/")
    monkeypatch.setenv("NO_PROXY", f"other.invalid, {host}")
    assert proxies.for_url(f"http://{host}:1/") is None


async def test_an_error_of_a_model_names_the_proxy(proxy, loop, monkeypatch):
    monkeypatch.setattr(failures, "MAX_TRIES", 1)
    loop.speaker = ModelClient(endpoint_at(f"http://{ELSEWHERE}/v1"), "key", loop)
    with pytest.raises(ModelError) as caught:
        await loop.take("Hi")
    assert proxy.targets == [f"http://{ELSEWHERE}/v1/chat/completions"]
    assert_names(proxy, caught.value)


def test_a_proxy_of_an_unknown_kind_is_named(proxy, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", f"gopher://me:hunter2@{proxy.address}")
    with pytest.raises(CspError, match=f"the proxy gopher://{proxy.address}"):
        model_factory.model_for(endpoint_at(f"http://{ELSEWHERE}"), "key")


async def problem_of_server(url, folder):
    async def no_key(server, name):
        raise CspError(f"There is no key {name}.")

    box = ServerPool({"s": ServerConfig(url=url)}, no_key, folder, lambda: None)
    try:
        return (await box.tools()).problems["s"]
    finally:
        await box.close()


async def test_an_mcp_server_on_loopback_is_called_directly_over_tls_too(proxy, tmp_path):
    problem = await problem_of_server(f"https://{proxy.address}/mcp", tmp_path)
    assert (proxy.targets, "proxy" in problem) == ([], False)


async def test_an_error_of_an_mcp_server_names_the_proxy(proxy, tmp_path):
    assert_names(proxy, await problem_of_server(f"https://{ELSEWHERE}/mcp", tmp_path))


async def test_a_bot_api_server_on_loopback_is_called_directly(proxy):
    async with telegram.connect(f"http://{proxy.address}", "1:abcdefgh") as bot:
        with contextlib.suppress(telegram.Unavailable):
            await bot.call("getMe")
    assert proxy.targets == ["/bot1:abcdefgh/getMe"]  # a request to a proxy has the whole URL


async def test_an_error_of_telegram_names_the_proxy(proxy):
    async with telegram.connect(f"https://{ELSEWHERE}", "1:abcdefgh") as bot:
        with pytest.raises(telegram.Unavailable) as caught:
            await bot.call("getMe")
    assert_names(proxy, caught.value)


def test_a_seats_program_calls_loopback_directly(proxy):
    fetch = f"import urllib.request as r; r.urlopen('http://{proxy.address}/health')"
    command = [sys.executable, "-m", "csp", "wrap", "--", sys.executable, "-c", fetch]
    subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False, timeout=60)
    assert proxy.targets == ["/health"]


def test_the_hosts_that_the_user_exempts_stay_exempt():
    changes = proxies.exempting_loopback({"https_proxy": "p:1", "NO_PROXY": ".corp, localhost"})
    assert changes == dict.fromkeys(
        ("no_proxy", "NO_PROXY"), ".corp,localhost,127.0.0.1,::1,0.0.0.0"
    )
    assert {*proxies.exempting_loopback({"https_proxy": "p:1", "no_proxy": "*"}).values()} == {"*"}
    assert proxies.exempting_loopback({"NO_PROXY": ".corp"}) == {}
