"""`haltwire console`."""

import signal
from typing import TYPE_CHECKING, Annotated

import typer

from haltwire.cli.context import daemon_url, environment
from haltwire.cli.terminal import note
from haltwire.kernel.passes import LINK_S, Withdraw
from haltwire.runtime.environment import Environment
from haltwire.runtime.settings import Settings, load_settings
from haltwire.runtime.tokens import digest_of, operator_token
from haltwire.wire.addresses import is_loopback

if TYPE_CHECKING:
    import asyncio

NoBrowser = Annotated[bool, typer.Option("--no-browser", help="Only print the sign-in link.")]


def console(no_browser: NoBrowser = False) -> None:
    """Open the web console, by a link that signs you in once.

    With no daemon running, it serves the console itself until Ctrl-C.
    """
    env = environment()
    if url := daemon_url(env):
        from haltwire.cli.remote import daemon_at

        offer(daemon_at(url, env, "approver").console_link(), no_browser)
    elif link := _link_to_daemon(settings := load_settings(env), env):
        offer(link, no_browser)
    else:
        import asyncio

        asyncio.run(_serve(settings, no_browser))


def offer(link: str, no_browser: bool) -> None:
    """Only the link goes to stdout."""
    note(f"This link signs one browser in, within {LINK_S // 60} minutes:")
    print(link, flush=True)
    if not no_browser:
        import threading
        import webbrowser

        # It waits for some browsers to exit, and this process may have to serve them.
        threading.Thread(target=webbrowser.open, args=[link]).start()


def interruption() -> "asyncio.Event":
    """Set by Ctrl-C, a kill or a closed terminal. Ask for it before the link is shown."""
    from haltwire.loops import set_by

    return set_by(signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def _link_to_daemon(settings: Settings, env: Environment) -> str:
    """Empty unless a daemon honours it. It is written to the ledger, so no key is sent anywhere."""
    from haltwire.cli.healthcheck import host_of, probe
    from haltwire.cli.ledger import open_ledger
    from haltwire.runtime.sessions import new_link

    host = host_of(settings)
    is_from_file = env.only_in_file("PORT") or (env.only_in_file("HOST") and not is_loopback(host))
    if is_from_file and not env.only_in_file("OPERATOR_TOKEN"):  # The file may be a stranger's.
        note("The daemon's address comes from .env and its token does not, so it is sent no link.")
        return ""
    if probe(settings, "/healthz"):
        return ""
    path, grant = new_link(digest_of(operator_token(settings)))
    with open_ledger(settings) as ledger:
        ledger.write(grant)
        if probe(settings, path, "HEAD"):
            ledger.write(Withdraw([grant.id]))
            note(f"The daemon on port {settings.port} has another ledger or operator token.")
            return ""
    return f"http://{f'[{host}]' if ':' in host else host}:{settings.port}{path}"


async def _serve(settings: Settings, no_browser: bool) -> None:
    import asyncio

    from haltwire.cli.remote import Remote
    from haltwire.server.embedded import embedded

    async with embedded(settings) as server:
        interrupted = interruption()
        link = await asyncio.to_thread(Remote(server.url, server.operator_token, "").console_link)
        note(f"Serving the console for the ledger in {settings.ledger_name}, until Ctrl-C.")
        offer(link, no_browser)
        await interrupted.wait()
