"""The way to a provider, against servers that speak raw bytes."""

import asyncio
import gzip
import socket
import ssl
from base64 import b64encode
from contextlib import AsyncExitStack, aclosing
from datetime import UTC, datetime, timedelta

import pytest
from aiohttp import ClientPayloadError
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from multidict import CIMultiDict

from haltwire.runtime.outbound import FAULTS, Outbound
from haltwire.testing import Daemon
from tests.support.client import Client, until
from tests.support.databases import on_sqlite
from tests.support.wires import CHAT, DONE, event

OK = b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"
LOGIN = b"Proxy-Authorization: Basic " + b64encode(b"user:made-up")


class Far:
    """Answers each request's head with `reply`."""

    def __init__(self, reply, *, hangs_up=False, reads_on=True):
        self.reply, self.hangs_up, self.reads_on = reply, hangs_up, reads_on
        self.heads, self.opened, self.closed = [], 0, 0
        self.go_on = asyncio.Event()

    async def __call__(self, reader, writer):
        self.opened += 1
        self.writer = writer
        try:
            while not (self.hangs_up and len(self.heads) == self.opened):
                self.heads.append(await reader.readuntil(b"\r\n\r\n"))
                writer.write(self.reply)
                if not self.reads_on:
                    await self.go_on.wait()
                    self.received = len(await reader.read())
        except (asyncio.IncompleteReadError, ConnectionError):
            pass
        self.closed += 1
        writer.close()


@pytest.fixture
async def serve():
    async with AsyncExitStack() as servers:

        async def serve(far, **options):
            server = await asyncio.start_server(far, "127.0.0.1", 0, **options)
            servers.callback(server.close)
            return server.sockets[0].getsockname()[1]

        yield serve


@pytest.fixture
async def outbound():
    async with aclosing(Outbound()) as outbound:
        yield outbound


@pytest.fixture
def behind_tls(serve, spawn, session, tmp_path):
    """Give a client of a real daemon whose provider is `far`."""
    write_certificate(pem := tmp_path / "provider.pem", "localhost")
    (tls := ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)).load_cert_chain(pem)

    async def behind_tls(far):
        address = f"https://localhost:{await serve(far, ssl=tls)}"
        return Client(session, spawn(SSL_CERT_FILE=str(pem), HALTWIRE_OPENAI_BASE_URL=address).url)

    return behind_tls


async def fetch(outbound, url):
    async with await outbound.send("GET", url, CIMultiDict(), b"") as answer:
        return answer.status, await answer.content.read()


@pytest.mark.parametrize(
    ("reply", "hangs_up", "connections"),
    [
        (OK, False, 1),
        (b"HTTP/1.1 103 Early Hints\r\n\r\n" + OK, False, 1),
        (OK.replace(b"OK", b"OK\r\nConnection: close"), False, 2),
        (b"HTTP/1.0 200 OK\r\n\r\nok", True, 2),
    ],
    ids=["plain", "hinted", "closing", "ended-by-hanging-up"],
)
async def test_a_connection_is_used_again_only_if_its_server_allows(
    outbound, serve, reply, hangs_up, connections
):
    url = f"http://127.0.0.1:{await serve(far := Far(reply, hangs_up=hangs_up))}"

    assert [await fetch(outbound, url), await fetch(outbound, url)] == [(200, b"ok")] * 2
    assert far.opened == connections


async def test_nothing_of_one_replys_framing_carries_over_to_the_next(outbound, serve):
    url, long = f"http://127.0.0.1:{await serve(far := Far(OK))}", bytes(2**22)
    packed, head = gzip.compress(long), b"HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\n"
    chunks = b"%x\r\n%b\r\n0\r\nContent-Encoding: gzip\r\n\r\n" % (len(packed), packed)
    replies = {
        head + b"Transfer-Encoding: chunked\r\n\r\n" + chunks: (200, long),
        OK: (200, b"ok"),
        head + b"Content-Length: %d\r\n\r\n%b" % (len(packed), packed): (200, long),
        b"HTTP/1.1 204 None\r\n\r\n": (204, b""),
    }

    for far.reply in [*replies] * 2:
        assert await fetch(outbound, url) == replies[far.reply]
    assert far.opened == 1


async def test_the_rest_of_an_unread_reply_never_reaches_the_next_caller(outbound, serve):
    url = f"http://127.0.0.1:{await serve(far := Far(OK[:-1]))}"

    async with await outbound.send("GET", url, CIMultiDict(), b""):
        pass

    await until(lambda: far.closed)
    far.reply = OK
    assert await fetch(outbound, url) == (200, b"ok")


async def test_a_reply_that_nobody_asked_for_reaches_no_caller(outbound, serve):
    url, other = f"http://127.0.0.1:{await serve(far := Far(OK))}", await serve(Far(OK))
    await fetch(outbound, url)

    far.writer.write(b"HTTP/1.1 408 Idle\r\nContent-Length: 0\r\n\r\n")
    await fetch(outbound, f"http://127.0.0.1:{other}")  # By its end, that has arrived.

    assert await fetch(outbound, url) == (200, b"ok")


async def test_framing_that_goes_bad_midway_is_a_fault_at_once(outbound, serve):
    far = Far(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nok\r\n")
    url = f"http://127.0.0.1:{await serve(far)}"

    async with await outbound.send("GET", url, CIMultiDict(), b"") as answer:
        far.writer.write(b"HTTP/1.1 502 Bad Gateway\r\n\r\n")

        with pytest.raises(ClientPayloadError):
            await asyncio.wait_for(answer.content.read(), 30)


@pytest.mark.parametrize("reply", [b"", b"SSH-2.0-x\r\n", OK[:-1]], ids=["none", "not-http", "cut"])
async def test_a_broken_reply_is_a_fault_and_is_not_asked_for_again(outbound, serve, reply):
    url = f"http://127.0.0.1:{await serve(far := Far(reply, hangs_up=True))}"

    with pytest.raises(FAULTS):
        await fetch(outbound, url)

    assert len(far.heads) == 1


async def test_a_refusal_is_heard_while_the_body_is_unread_and_ends_the_upload(outbound, serve):
    far, body = Far(OK.replace(b"200 OK", b"413 Large"), reads_on=False), bytes(2**25)
    url = f"http://127.0.0.1:{await serve(far)}"

    async with await outbound.send("POST", url, CIMultiDict(), body) as answer:
        assert answer.status == 413

    far.go_on.set()
    await until(lambda: far.closed)
    assert getattr(far, "received", 0) < len(body)


async def test_no_call_queues_behind_a_refused_upload_inside_tls(behind_tls):
    far = Far(OK.replace(b"200 OK", b"413 Large"), reads_on=False)
    haltwire = await behind_tls(far)
    refused = await haltwire.call(CHAT, prompt="x" * 2**24)
    far.reply = OK

    served = await asyncio.wait_for(haltwire.call(CHAT), 30)

    far.go_on.set()
    await until(lambda: far.closed)
    assert (refused.status, served.body) == (413, b"ok")


async def test_a_slow_client_gets_all_of_a_stream_whose_tls_has_closed(behind_tls):
    events = event({"choices": [{"delta": {"content": "x" * 10_000}}]}) * 2000 + DONE
    packed = gzip.compress(events)
    head = b"HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\nContent-Length: %d\r\n\r\n" % len(packed)

    async def far(reader, writer):
        await reader.readuntil(b"}]")
        if hasattr(socket, "TCP_CORK"):  # So that the reply and the close arrive in one read.
            writer.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_CORK, 1)
        writer.write(head + packed)
        writer.close()

    haltwire = await behind_tls(far)
    async with haltwire.stream(CHAT, "run") as reply:
        for _ in range(5):  # Meanwhile the daemon fills every buffer, and hears of the close.
            await haltwire.run("run")

        assert len(await reply.read()) == len(events)


@on_sqlite
@pytest.mark.parametrize("asked", ["plain", "streamed", "/v1/models"])
async def test_a_header_that_cannot_be_written_does_not_cost_the_reply(start, serve, asked):
    head = b"HTTP/1.1 200 OK\r\nX-Bad: a\x01\r\nX-Good: b\r\nContent-Length: %d\r\n\r\n" % len(DONE)
    port = await serve(Far(head + DONE))
    haltwire = await start(HALTWIRE_OPENAI_BASE_URL=f"http://127.0.0.1:{port}")

    if asked == "/v1/models":
        answer = await haltwire.get(asked)
    else:
        answer = await haltwire.call(CHAT, stream=asked == "streamed")

    assert (answer.status, answer.body, answer.headers["X-Good"]) == (200, DONE, "b")


@on_sqlite
@pytest.mark.parametrize(
    ("reply", "hangs_up", "status"),
    [(b"", True, 502), (b"\x05\xff", True, 502), (b"", False, 504)],
    ids=["hangs-up", "not-http", "silent"],
)
async def test_a_call_that_gets_no_tunnel_costs_nothing(
    start, serve, monkeypatch, reply, hangs_up, status
):
    port = await serve(Far(reply, hangs_up=hangs_up))
    monkeypatch.setenv("https_proxy", f"http://127.0.0.1:{port}")
    monkeypatch.setenv("no_proxy", "elsewhere.test")
    patience = {} if hangs_up else {"HALTWIRE_SILENCE_SECONDS": "1"}
    haltwire = await start(HALTWIRE_OPENAI_BASE_URL="https://provider.test", **patience)

    answer = await haltwire.call(CHAT, "run")

    (row,) = await haltwire.ledger("run")
    assert (answer.status, row["outcome"], row["dollars"]) == (status, "unsent", 0)


@pytest.mark.parametrize("scheme", ["http://", ""])
async def test_a_proxy_is_given_the_whole_address_and_its_login(
    outbound, serve, monkeypatch, scheme
):
    port = await serve(proxy := Far(OK))
    monkeypatch.setenv("http_proxy", f"{scheme}user:made-up@127.0.0.1:{port}")
    monkeypatch.setenv("no_proxy", "elsewhere.test")

    for _ in range(2):
        assert await fetch(outbound, "http://provider.test/v1/models?a=%20") == (200, b"ok")

    for head in proxy.heads:
        assert head.startswith(b"GET http://provider.test/v1/models?a=%20 HTTP/1.1\r\n")
        assert b"Host: provider.test\r\n" in head and LOGIN in head


async def test_a_key_goes_only_inside_tls_and_to_a_server_that_proves_its_name(
    serve, provider, session, tmp_path
):
    write_certificate(pem := tmp_path / "provider.pem", "provider.test")
    (tls := ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)).load_cert_chain(pem)
    inside, tunnels = Far(OK), []

    async def tunnel(reader, writer):
        tunnels.append(await reader.readuntil(b"\r\n\r\n"))
        writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
        try:
            await writer.start_tls(tls)
        except OSError:
            return
        await inside(reader, writer)

    settings = {
        "HTTPS_PROXY": f"http://user:made-up@127.0.0.1:{await serve(tunnel)}",
        "SSL_CERT_FILE": str(pem),
        "HALTWIRE_OPENAI_BASE_URL": "https://provider.test",
        "HALTWIRE_ANTHROPIC_BASE_URL": "https://impostor.test",
    }
    with Daemon(provider, settings) as daemon:
        haltwire = Client(session, daemon.url)
        refused = await haltwire.request("GET", "/v1/models", headers={"Anthropic-Version": "1"})
        served = await haltwire.call(CHAT)

    assert (refused.status, served.body) == (502, b"ok")
    assert all(LOGIN in head and b"made-up-" not in head for head in tunnels)
    (head,) = inside.heads
    assert head.startswith(b"POST /v1/chat/completions ") and b"made-up-openai-key" in head
    assert LOGIN not in head


def write_certificate(path, host):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string(f"CN={host}")
    valid = now - timedelta(1), now + timedelta(1)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, *valid)
        .add_extension(x509.SubjectAlternativeName([x509.DNSName(host)]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem, bare = serialization.Encoding.PEM, serialization.NoEncryption()
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, bare)
    path.write_bytes(certificate.public_bytes(pem) + private)
