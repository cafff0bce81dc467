import socket
from importlib import import_module
from threading import Thread

import pytest


def test_a_live_daemon_is_healthy_whatever_the_proxy_variables_say(cli, spawn, closed_port):
    port = spawn(HALTWIRE_API_TOKEN="secret").url.rpartition(":")[2]
    proxies = dict.fromkeys(("http_proxy", "HTTP_PROXY"), f"http://127.0.0.1:{closed_port}")

    assert cli("healthcheck", RISKKERNEL_PORT=port, **proxies) == "ok\n"
    assert cli("healthcheck", "--port", port, HALTWIRE_HOST="0.0.0.0") == "ok\n"


def test_a_closed_port_is_not(cli, closed_port):
    output = cli("healthcheck", HALTWIRE_PORT=str(closed_port), HALTWIRE_HOST="0.0.0.0")

    assert output.startswith(f"error: No healthy daemon is on 127.0.0.1, port {closed_port}")


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (b"HTTP/1.1 204 No Content\r\n\r\n", "answered 204"),
        (b"HTTP/1.1 302 Found\r\nLocation: /\r\n\r\n", "answered 302"),
        (b"SSH-2.0\r\n", "does not speak HTTP"),
    ],
)
def test_only_a_200_will_do(cli, answer, cause):
    def serve():
        with server.accept()[0] as connection:
            connection.recv(4096)
            connection.sendall(answer)

    with socket.create_server(("127.0.0.1", 0)) as server:
        Thread(target=serve, daemon=True).start()

        assert cause in cli("healthcheck", "--port", str(server.getsockname()[1]))


def test_a_silent_server_is_given_up_on(cli, monkeypatch):
    monkeypatch.setattr(import_module("haltwire.cli.healthcheck"), "TIMEOUT_S", 0.1)

    with socket.create_server(("127.0.0.1", 0)) as server:
        assert "no answer within" in cli("healthcheck", "--port", str(server.getsockname()[1]))
