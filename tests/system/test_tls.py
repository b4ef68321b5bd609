"""Which certificates are trusted, and for how long."""

import asyncio
import contextlib
import ssl
from datetime import timedelta

import pytest
import truststore
from aiohttp import web
from cryptography import x509

from csp.client.address import Address
from csp.gateway.auth import certificates
from csp.telegram import api


@contextlib.asynccontextmanager
async def server(file):
    async def answer(_):
        return web.json_response({"ok": True, "result": "a bot"})

    runner = web.ServerRunner(web.Server(answer))
    await runner.setup()
    try:
        context = certificates.own(file, "127.0.0.1").context
        await web.TCPSite(runner, "127.0.0.1", 0, ssl_context=context).start()
        yield f"https://127.0.0.1:{runner.addresses[0][1]}"
    finally:
        await runner.cleanup()


def public_part(file):
    return file.read_text().partition("-----BEGIN PRIVATE")[0]


async def connect(url, certificate=None):
    (await asyncio.to_thread(Address(url, certificate).connect)).close()


async def test_the_systems_authorities_count_where_pythons_own_are_missing(tmp_path, monkeypatch):
    def of_the_system(_):
        return ssl.create_default_context(cadata=public_part(tmp_path / "own.pem"))

    for name in ("SSL_CERT_FILE", "SSL_CERT_DIR", "https_proxy", "HTTPS_PROXY"):
        monkeypatch.delenv(name, raising=False)
    async with server(tmp_path / "own.pem") as url:
        async with api.connect(url, "1:abcdefgh") as bot:
            with pytest.raises(api.Unavailable, match=r"(?i)certificate"):
                await bot.call("getMe")
        with pytest.raises(ssl.SSLCertVerificationError):
            await connect(url)

        monkeypatch.setattr(truststore, "SSLContext", of_the_system)
        async with api.connect(url, "1:abcdefgh") as bot:
            assert await bot.call("getMe") == "a bot"
        await connect(url)


def test_a_rooms_certificate_is_short_enough_for_apples_systems(tmp_path):
    certificates.own(tmp_path / "own.pem", "127.0.0.1")
    made = x509.load_pem_x509_certificate((tmp_path / "own.pem").read_bytes())
    assert made.not_valid_after_utc - made.not_valid_before_utc <= timedelta(days=825)


async def test_a_pinned_certificate_holds_past_its_date_and_no_other_does(tmp_path, monkeypatch):
    monkeypatch.setattr(certificates, "_LIFETIME", timedelta(hours=-1))
    certificates.own(tmp_path / "other.pem", "127.0.0.1")
    async with server(tmp_path / "own.pem") as url:
        await connect(url, public_part(tmp_path / "own.pem"))
        with pytest.raises(ssl.SSLCertVerificationError):
            await connect(url, public_part(tmp_path / "other.pem"))
