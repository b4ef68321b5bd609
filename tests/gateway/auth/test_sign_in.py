"""A browser's sign-in, over plain HTTP. tests/e2e/dashboard/test_leaks.py has a real browser."""

import hashlib
import json
import time

import pytest
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, utils

from csp.gateway.auth.browser_proofs import BrowserProofs
from csp.gateway.auth.tokens import BrowserKey, TokenStore
from tests.support.api import request

HERE = "http://127.0.0.1:8765"


class Browser:
    """Signs as the dashboard does."""

    def __init__(self):
        self.id = ""
        self._key = ec.generate_private_key(ec.SECP256R1())
        form = serialization.Encoding.X962, serialization.PublicFormat.UncompressedPoint
        self.public_key = self._key.public_key().public_bytes(*form).hex()

    def prove(self, challenge):
        signature = self._key.sign(challenge.encode(), ec.ECDSA(hashes.SHA256()))
        r, s = utils.decode_dss_signature(signature)
        return f"{self.id}~{challenge}~{r:064x}{s:064x}"

    async def enter(self, api, url, **headers):
        body = {"code": url.partition("#")[2], "public_key": self.public_key}
        answer = await api.fetch("/enter", headers, "POST", json=body)
        self.id = (await answer.json())["id"] or self.id
        return answer

    async def headers(self, api):
        challenge = (await (await api.fetch("/enter", {})).json())["challenge"]
        return {"X-Auth-Token": self.prove(challenge)}

    async def call(self, api, method, **params):
        return await call(api, await self.headers(api), method, **params)


async def signed_in(api, **wanted):
    browser = Browser()
    await browser.enter(api, (await api.call("link.create", **wanted))["url"])
    return browser


async def call(api, headers, method, **params):
    answer = await api.fetch("/rpc", headers, "POST", json=request(method, params))
    return (await answer.json()).get("error", {}).get("code", "done")


def store_as_version_1(folder, name, token, **facts):
    stored = {"format": "csp-token", "version": 1, "scopes": ["room.status"], "device": ""}
    stored |= {"sha256": hashlib.sha256(token.encode()).hexdigest(), "expires": time.time() + 999}
    (folder / f"{name}.json").write_text(json.dumps(stored | facts))


async def test_a_link_signs_in_a_key_and_gives_the_browser_no_secret(api):
    browser = Browser()
    url = api.sandbox.csp("web", "--print").stdout.strip()
    assert (await browser.enter(api, url, Origin="http://127.0.0.1:1")).status == 403
    answer = await browser.enter(api, url, **{"User-Agent": "Mozilla/5.0 (Linux; Android 15)"})
    assert set(await answer.json()) == {"room", "seat", "role", "id"}
    assert not answer.cookies
    assert (await browser.enter(api, url)).status == 401

    unused = await browser.headers(api)
    api.crash()
    assert await call(api, unused, "room.status") == -32001
    assert await browser.call(api, "message.send", content="hi") == "done"
    for method in ("token.create", "link.create"):
        assert await browser.call(api, method) == -32002
    assert "a link opened on Android, until" in api.sandbox.csp("token", "list").stdout
    assert (await api.fetch("/leave", await browser.headers(api), "POST")).status == 204
    assert await browser.call(api, "room.status") == -32001
    assert {"POST /enter", "POST /leave"} <= {e["what"] for e in api.audit("--event", "allowed")}


async def test_a_viewers_sign_in_can_only_read(api):
    viewer = await signed_in(api, role="viewer")
    assert await viewer.call(api, "timeline.list") == "done"
    assert await viewer.call(api, "line.enter", text="hi") == -32002
    assert await viewer.call(api, "message.send", content="hi") == -32002


async def test_whoever_is_put_out_cannot_return_by_a_second_link(api):
    dana = await signed_in(api, name="dana")
    second, others = [(await api.call("link.create", name=n))["url"] for n in ("dana", "eli")]
    await api.call("seat.remove", seat="dana")
    assert await dana.call(api, "room.status") == -32001
    assert (await dana.enter(api, second)).status == 401
    await api.call("token.revoke", id="human")
    assert (await dana.enter(api, others)).status == 401


async def test_no_cookie_is_set_or_accepted(api):
    body = {"code": (await api.call("link.create", name="dana"))["url"].partition("#")[2]}
    for wrong, cause in (({"cookie": True}, "sets no cookie"), ({"public_key": "00"}, "P-256")):
        assert cause in await (await api.fetch("/enter", {}, "POST", json=body | wrong)).text()
    token = (await (await api.fetch("/enter", {}, "POST", json=body)).json())["token"]
    cookie = {"Cookie": f"csp_work={token}"}
    for method, path in (("POST", "/rpc"), ("GET", "/rpc"), ("GET", "/events")):
        assert (await api.fetch(path, cookie, method)).status == 401

    bearer = {"Authorization": f"Bearer {token}"}
    assert await call(api, bearer, "room.status") == "done"
    assert (await api.fetch("/enter", cookie)).cookies["csp_work"]["max-age"] == "0"
    assert await call(api, bearer, "room.status") == -32001


@pytest.mark.parametrize(
    ("name", "facts", "is_valid"),
    [
        ("human.1", {"device": "Linux"}, False),
        ("human.2", {}, False),
        ("viewer.3", {}, False),
        ("dana.4", {"device": "iPhone"}, False),
        ("dana.5", {}, True),  # of `csp join`
        ("human.6", {"expires": None}, True),  # of `csp token --scope`
    ],
)
def test_of_the_tokens_of_version_1_only_the_cookies_are_revoked(tmp_path, name, facts, is_valid):
    (folder := tmp_path / "tokens").mkdir()
    store_as_version_1(folder, name, "secret", **facts)
    assert bool(TokenStore(folder).find("secret")) == is_valid
    assert (folder / f"{name}.json").exists() == is_valid


@pytest.fixture
def tokens(tmp_path):
    return TokenStore(tmp_path / "tokens")


@pytest.fixture
def browser(tokens):
    browser = Browser()
    key = BrowserKey(public_key=browser.public_key, address=HERE)
    browser.id, _ = tokens.issue("human", ["room.status"], browser=key)
    return browser


def test_a_proof_is_good_once_and_for_a_minute(tokens, browser):
    now = [0.0]
    proofs = BrowserProofs(tokens, [HERE], lambda: now[0])
    prompt, late = (browser.prove(proofs.challenge()) for _ in range(2))
    now[0] = 60
    assert proofs.redeem(prompt).id == browser.id
    assert proofs.redeem(prompt) is None
    now[0] = 61
    assert proofs.redeem(late) is None


def test_a_proof_needs_the_browsers_key_and_the_gateways_challenge(tokens, browser):
    proofs = BrowserProofs(tokens, [HERE], time.monotonic)
    stranger = Browser()
    stranger.id = browser.id
    assert proofs.redeem(stranger.prove(proofs.challenge())) is None
    assert proofs.redeem(browser.prove("99999999999-00-00")) is None
    for broken in ("", "~~", f"{browser.id}~é~", f"{browser.id}~{proofs.challenge()}~xy"):
        assert proofs.redeem(broken) is None


def test_a_sign_in_is_refused_while_the_room_has_another_address(tokens, browser):
    moved = BrowserProofs(tokens, ["http://127.0.0.1:9000"], time.monotonic)
    assert moved.redeem(browser.prove(moved.challenge())) is None
