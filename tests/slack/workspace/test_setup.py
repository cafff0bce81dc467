"""The setup command and its proxy. Only listeners that these tests open are ever dialled."""

import asyncio
from ipaddress import ip_address

import pytest

from haltwire.slack.workspace import Bubblewrap
from haltwire.slack.workspace.egress import is_listed, is_public
from tests.support.workspaces import URL, run, succeed


@pytest.mark.parametrize(
    "address",
    """
    127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.169.254 100.100.100.200 192.0.0.192
    168.63.129.16 224.0.0.1 255.255.255.255 :: ::1 fe80::1 fd00:ec2::254 ff0e::1 ::ffff:10.0.0.1
    64:ff9b::a00:1 2002:a00:1::1 2001::1
    """.split(),
)
def test_private_and_link_local_addresses_are_not_public(address):
    assert not is_public(ip_address(address))


def test_ordinary_addresses_are_public():
    assert is_public(ip_address("93.184.216.34"))
    assert is_public(ip_address("2606:2800:220:1::1"))


def test_a_host_is_listed_by_name_or_glob_and_for_one_port():
    hosts = ["Example.com", "*.example.org", "example.net:8443"]
    allowed = [("EXAMPLE.com", 443), ("a.b.example.org", 443), ("example.net", 8443)]
    refused = [("example.com", 22), ("a.example.com", 443), ("example.org", 443)]
    refused += [("badexample.org", 443), ("example.net", 443), ("example.com.test", 443)]

    assert [pair for pair in allowed + refused if is_listed(*pair, hosts)] == allowed


class Listener:
    visits = 0

    async def greet(self, reader, writer):
        self.visits += 1
        writer.write(b"hello " + await reader.readline())
        writer.close()


@pytest.fixture
async def listener():
    listener = Listener()
    async with await asyncio.start_server(listener.greet, "127.0.0.1", 0) as server:
        listener.port = server.sockets[0].getsockname()[1]
        listener.host = f"127.0.0.1:{listener.port}"
        yield listener


@pytest.fixture
def loopback():
    """A sandbox to which this machine's loopback is the internet."""
    return Bubblewrap(reachable=lambda address: address.is_loopback)


def through_proxy(request):
    script = 'exec 3<>/dev/tcp/127.0.0.1/${HTTPS_PROXY##*:}; printf "$0" >&3; cat <&3'
    return rf"bash -c '{script}' '{request} HTTP/1.1\r\n\r\nsetup\n'"


async def test_setup_reaches_a_listed_host_through_the_proxy(reopen, listener, loopback):
    setup = through_proxy(f"CONNECT {listener.host}")
    workspace = await reopen(sandbox=loopback, setup=setup, setup_hosts=(listener.host,))

    cloned = await workspace.clone(URL)

    assert cloned.setup.stdout == "HTTP/1.1 200 Connected\r\n\r\nhello setup\n"
    later = await run(workspace, f"HTTPS_PROXY=:3128 {setup}")
    assert "refused" in later.stderr
    assert listener.visits == 1


async def test_a_command_is_online_only_if_it_was_approved_as_such(reopen, listener, loopback):
    source = through_proxy(f"CONNECT {listener.host}")
    workspace = await reopen(
        sandbox=loopback, command_hosts=(listener.host,), preapproved=("bash *",)
    )
    await workspace.clone(URL)
    command = await workspace.classify(source)

    await workspace.run(command, approved=True)
    await workspace.run(command, online=True)
    assert listener.visits == 0
    assert "hello" in (await workspace.run(command, approved=True, online=True)).stdout


@pytest.mark.parametrize("way", ["unlisted", "plain HTTP", "direct", "private"])
async def test_setup_has_no_other_way_out(reopen, listener, loopback, bubblewrap, way):
    settings = {
        "sandbox": loopback,
        "setup": through_proxy(f"CONNECT {listener.host}"),
        "setup_hosts": (listener.host,),
    }
    change, answer = {
        "unlisted": ({"setup_hosts": ("127.0.0.1",)}, "is not among the listed hosts"),
        "plain HTTP": ({"setup": through_proxy(f"GET http://{listener.host}/")}, "Only HTTPS"),
        "direct": ({"setup": f"bash -c ': >/dev/tcp/127.0.0.1/{listener.port}'"}, "refused"),
        "private": ({"sandbox": bubblewrap}, "has a private address"),
    }[way]

    cloned = await (await reopen(**settings | change)).clone(URL)

    assert answer in str(cloned.setup)
    assert listener.visits == 0


async def test_what_setup_installs_is_there_for_approved_commands(reopen):
    setup = "sh -c 'echo $FLAVOUR > ~/cache; touch install.log; exit 4'"
    workspace = await reopen(setup=setup, variables={"FLAVOUR": "mint"})

    cloned = await workspace.clone(URL)

    assert cloned.setup.exit_code == 4
    assert await succeed(workspace, "sh -c 'cat ~/cache install.log'") == "mint\n"
    assert not await workspace.has_unpushed_work()


async def test_setup_has_a_timeout_of_its_own(reopen):
    cloned = await (await reopen(setup="sleep 600", setup_timeout_s=0.05)).clone(URL)

    assert cloned.setup.stopped == "Timed out after 0.05 s."
