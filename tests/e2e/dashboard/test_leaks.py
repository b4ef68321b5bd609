"""What other servers on the room's host get from a browser that is signed in."""

import contextlib
import json
import socket
import ssl
import threading
import urllib.error
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from csp.gateway.auth import certificates
from tests.support.sandbox import until

# All that a page of the room's origin can take out of the browser's stores.
READ_THE_STORES = """async () => {
  const result = (asked) => new Promise((done) => (asked.onsuccess = () => done(asked.result)));
  const database = await result(indexedDB.open("csp"));
  const store = database.transaction("sign-ins").objectStore("sign-ins");
  const [{ privateKey, ...rest }] = await result(store.getAll());
  const key = await crypto.subtle.exportKey("jwk", privateKey).catch((error) => error.name);
  return { key, rest: Object.keys(rest), text: JSON.stringify([localStorage, sessionStorage]) };
}"""


@contextlib.contextmanager
def other_server(port=0, tls=None, answer=lambda: {}):
    """Serve JSON to a browser. Yield the port, and the list of the headers that were sent."""
    heard = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            heard.append(dict(self.headers))
            body = json.dumps(answer()).encode()
            self.send_response(200)
            self.send_header("Content-Type", "text/plain")
            self.end_headers()
            self.wfile.write(body)

        def do_POST(self):
            self.do_GET()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", port), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        try:
            yield server.server_port, heard
        finally:
            server.shutdown()


def fetch(url, **headers):
    """Return the status and the body."""
    trusting = urllib.request.HTTPSHandler(context=ssl._create_unverified_context())
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), trusting)
    try:
        with opener.open(urllib.request.Request(url, headers=headers)) as answer:
            return answer.status, answer.read()
    except urllib.error.HTTPError as refusal:
        with refusal:
            return refusal.status, b""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_a_server_on_another_port_is_sent_nothing_of_the_room(sandbox, browse, scheme):
    tls = None
    if scheme == "https":
        sandbox.configure(f'[remote]\nlisten = "127.0.0.1:{free_port()}"\n')
        tls = certificates.own(sandbox.root / "other.pem", "127.0.0.1").context
    sandbox.gateway()
    dashboard = browse(ignore_https_errors=True).sign_in(sandbox)
    dashboard.send("hello")
    room = dashboard.page.url
    assert room.startswith(f"{scheme}://")
    with other_server(tls=tls) as (port, heard):
        other = f"{scheme}://127.0.0.1:{port}/"
        dashboard.page.evaluate("url => { location.href = url }", other)
        dashboard.page.wait_for_url(other)
    assert not {"Cookie", "Referer", "Authorization", "X-Auth-Token"} & heard[0].keys()
    assert not dashboard.context.cookies()

    for page in (dashboard.page, dashboard.context.new_page()):
        page.goto(room)
        expect(page.get_by_role("article")).to_contain_text("hello")


def test_a_server_that_takes_the_rooms_port_gets_nothing_that_opens_the_room(sandbox, browse):
    gateway = sandbox.gateway()
    dashboard = browse().sign_in(sandbox)
    first_url = sandbox.room.url()
    gateway.terminate()
    gateway.wait()
    expect(dashboard.offline).to_be_visible()

    def challenge_of_the_room():
        url = moved_to[0] if moved_to else None
        return json.loads(fetch(f"{url}/enter")[1]) if url else {}

    moved_to = []
    port = urlsplit(first_url).port
    with other_server(port, answer=challenge_of_the_room) as (_, heard):
        gateway = sandbox.gateway()
        moved_to.append(sandbox.call("room.status")["url"])
        expect(dashboard.page.get_by_role("banner")).to_contain_text("csp web --room work")
        proof = until(lambda: next((h["X-Auth-Token"] for h in heard if "X-Auth-Token" in h), None))
        for path in ("/health", "/rpc", "/events"):
            assert fetch(moved_to[0] + path, **{"X-Auth-Token": proof})[0] == 401

        its_page = dashboard.context.new_page()
        its_page.goto(first_url)
        stored = its_page.evaluate(READ_THE_STORES)
        assert (stored["key"], stored["rest"]) == ("InvalidAccessError", ["id"])
        assert "csp_" not in stored["text"]
        its_page.close()
        moved_to.clear()

    gateway.terminate()
    gateway.wait()
    sandbox.write("csp/csp.toml", f"port = {port}\n")
    sandbox.gateway()
    assert fetch(f"{first_url}/health", **{"X-Auth-Token": proof})[0] == 401
    expect(dashboard.offline).to_be_hidden()
    dashboard.send("Still signed in")


def test_a_room_that_chose_its_own_port_comes_back_on_it(sandbox, browse):
    gateway = sandbox.gateway()
    dashboard = browse().sign_in(sandbox)
    gateway.terminate()
    gateway.wait()
    expect(dashboard.offline).to_be_visible()
    sandbox.gateway()
    expect(dashboard.offline).to_be_hidden()
