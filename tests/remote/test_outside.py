"""The gateway's TLS port, and its address behind a tunnel."""

import contextlib
import socket
import ssl
import subprocess

import pytest

from csp.client import http_sync
from csp.client.address import Address
from csp.config import csp_toml
from csp.gateway.auth import certificates, public_endpoint
from csp.protocol.errors import Code, CspError, Refused
from csp.protocol.limits import MAX_PENDING_CONNECTIONS
from csp.security import invitation
from csp.storage.home import RoomHome
from tests.remote.network import tool
from tests.support.api import open_api, request
from tests.support.sandbox import PATIENCE

HOST, PORT = "127.0.0.1", 8766
LISTEN = f'[remote]\nlisten = "{HOST}:{PORT}"\n'


def pinned():
    return Address(f"https://{HOST}:{PORT}", ssl.get_server_certificate((HOST, PORT)))


def is_hung_up(connection):
    connection.settimeout(PATIENCE)
    return connection.recv(1) == b""


def test_strangers_are_bounded_and_keep_nobody_out(network, sandbox):
    sandbox.configure(LISTEN)
    sandbox.env["CSP_AUTH_TOKEN"] = "easy-to-guess"
    sandbox.gateway()
    address, owner = pinned(), (sandbox.room.tokens / "human").read_text()

    def post(path, token, body):
        return http_sync.post(address, path, token, body, PATIENCE)

    with contextlib.ExitStack() as connections:
        early = connections.enter_context(address.connect())
        flood = [
            connections.enter_context(
                socket.create_connection((HOST, PORT), None, ("127.0.0.2", 0))
            )
            for _ in range(MAX_PENDING_CONNECTIONS + 10)
        ]
        assert all(map(is_hung_up, flood[:11]))
        early.sendall(http_sync.request_for(address, "/rpc", owner, request("room.status")))
        assert b" 200 " in early.recv(100)

    assert http_sync.call_once(sandbox.room, "caller.get", token="easy-to-guess")["seat"] == "human"
    with pytest.raises(Refused, match="not valid"):
        post("/rpc", "easy-to-guess", request("room.status"))

    codes = []
    while Code.LIMITED not in codes and len(codes) < 100:
        with pytest.raises(Refused) as refusal:
            post("/enter", "", {"code": "a guess"})
        codes.append(refusal.value.code)
    assert set(codes) == {Code.UNAUTHENTICATED, Code.LIMITED}
    assert refusal.value.is_auth_failure  # though its code is that of any limit
    code = invitation.read(sandbox.call("link.create")["url"]).code
    assert post("/enter", "", {"code": code})["seat"] == "human"


async def test_only_a_connection_without_a_token_runs_out_of_time(network, sandbox):
    sandbox.configure(LISTEN + "[timeouts]\nstart = 2\n")
    async with open_api(sandbox) as api:
        address = pinned()
        options = {"headers": api.headers(), "ssl": address.tls()}
        async with api.http.ws_connect(address.url + "/rpc", **options) as known:
            with socket.create_connection((HOST, PORT)) as silent, address.connect() as greeted:
                assert is_hung_up(silent)
                assert is_hung_up(greeted)
            await known.send_json(request("caller.get"))
            assert (await known.receive_json())["result"]["seat"] == "human"


async def test_links_lead_through_the_tunnel_whose_host_is_let_in(sandbox):
    url = "https://box.example.net"
    sandbox.configure(f'[remote]\nurl = "{url}:443/"\n')
    async with open_api(sandbox) as api:
        link = await api.call("link.create")
        assert link["url"].startswith(url + "/#")
        assert (link["url"].partition("/#")[0], sandbox.room.public_url()) == (url, url)
        for headers, status in (
            ({"Host": "box.example.net", "Origin": url}, 200),
            ({"Origin": url}, 200),
            ({"Host": "other.example.net"}, 403),
        ):
            assert (await api.fetch("/health", api.headers() | headers)).status == status
        sandbox.configure("")
        api.crash()
        assert sandbox.room.public_url() == api.url


def test_a_tunnel_is_not_offered_by_a_room_that_it_does_not_lead_to():
    settings = csp_toml.Config(port=8765, remote=csp_toml.Remote(url="https://box.example.net"))
    with public_endpoint.opened(RoomHome.create(), settings, port=40_000) as way_in:
        assert way_in.url is None
        assert "leads to port 8765, which was taken" in way_in.problem


def test_a_port_that_is_taken_leaves_the_room_open_and_says_so(network, sandbox):
    sandbox.configure(LISTEN)
    with socket.create_server((HOST, PORT)):
        sandbox.gateway()
    assert f"cannot listen on {HOST}:{PORT} (Address" in sandbox.room.journal.read_text()
    assert "FAULT  Other machines cannot reach" in sandbox.csp("doctor", status=1).stdout


def test_a_certificate_from_an_authority_is_checked_and_not_pinned(network, sandbox, guest):
    def make(name, *more):
        key = ("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes")
        files = ("-keyout", f"{name}.key", "-out", f"{name}.pem")
        command = [tool("openssl"), "req", "-x509", *key, *files, "-subj", f"/CN={name}", *more]
        subprocess.run(command, cwd=sandbox.home, capture_output=True, check=True)

    make("ca", "-addext", "keyUsage=keyCertSign")
    make("box", "-CA", "ca.pem", "-CAkey", "ca.key", "-addext", f"subjectAltName=IP:{HOST}")
    sandbox.configure(LISTEN + 'certificate = "~/box.pem"\nkey = "~/box.key"\n')
    sandbox.gateway()
    link = sandbox.csp("invite", "dana").stdout.strip()
    assert "pin" not in link.partition("#")[0]
    guest.csp("join", link, env={"SSL_CERT_FILE": str(sandbox.home / "ca.pem")})
    with pytest.raises(CspError, match=r"box\.pem and .*ca\.key must contain"):
        certificates.load(sandbox.home / "box.pem", sandbox.home / "ca.key")


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ('listen = "8766"', "an IP address and a port"),
        ('listen = "box:8766"', "an IP address and a port"),
        ('listen = "0.0.0.0:99999"', "an IP address and a port"),
        ('listen = "0.0.0.0:8766"', "set the address that other machines use"),
        ('listen = "[::1]:8766"\nurl = "http://localhost:8766"', "only TLS"),
        ('url = "http://box.example.net"', "only for localhost"),
        ('url = "https://box.example.net/csp"', "with no path"),
        ('certificate = "a.pem"', "listen is required"),
    ],
)
def test_settings_that_cannot_work_are_refused(settings, cause):
    csp_toml.user_file().parent.mkdir()
    csp_toml.user_file().write_text(f"[remote]\n{settings}\n")
    with pytest.raises(CspError, match=cause):
        csp_toml.load()


@pytest.mark.parametrize(
    "text",
    ["", "https://box/", "https://box/?pin=12#secret", "http://box/#secret", "unix:/a#secret"],
)
def test_a_bad_invitation_is_refused_and_not_repeated(text):
    with pytest.raises(CspError) as refusal:
        invitation.read(text)
    assert "secret" not in str(refusal.value)


def test_an_invitation_reads_back():
    made = invitation.Invitation("https://[2001:db8::1]:8766", "a-b_c".ljust(22, "d"), "f" * 64)
    assert invitation.read(f" {made}\n") == made
