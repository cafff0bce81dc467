"""The repositories that the operator lists, and which of them a URL means.

A URL from the model only ever picks an entry. What git is given is the operator's own text.
"""

import re
import shlex
from collections.abc import Sequence
from typing import NamedTuple

from msgspec import Struct

from haltwire.slack.workspace.errors import WorkspaceError
from haltwire.slack.workspace.options import has_shell_syntax

_HOST = r"(?P<host>[a-z0-9][a-z0-9.-]*)"
_USER = r"(?:\w[\w.-]*@)"
_PATH = r"(?P<path>[\w~.][\w~.+-]*(?:/[\w~.+-]+)*)/?"
_FORMS = tuple(
    re.compile(form, re.ASCII | re.IGNORECASE)
    for form in (
        rf"https://{_USER}?{_HOST}(?::443|(?P<port>:\d+))?/{_PATH}",
        rf"ssh://{_USER}?{_HOST}(?::22|(?P<port>:\d+))?/{_PATH}",
        rf"(?![a-z]:){_USER}?{_HOST}(?P<port>):/?{_PATH}",
    )
)
_HTTP_USER = re.compile(r"\s*https?://[^/]*@", re.IGNORECASE)
_MAX_URL_CHARACTERS = 2048


class Address(NamedTuple):
    host: str
    name: str

    def matches(self, other: "Address") -> bool:
        return (self.host, self.name.lower()) == (other.host, other.name.lower())


def parse_url(url: str) -> Address:
    """The same for every spelling of one repository: over HTTPS or SSH, with `.git` or without."""
    if len(url) <= _MAX_URL_CHARACTERS:
        for form in _FORMS:
            found = form.fullmatch(url.strip())
            if found and ".." not in found["path"].split("/"):
                host = found["host"].lower() + (found["port"] or "")
                return Address(host, found["path"].removesuffix(".git"))
    # The URL is not repeated, since it may hold a password.
    raise WorkspaceError(
        "A repository's URL must look like https://host/owner/name, ssh://git@host/owner/name or "
        "git@host:owner/name, with no password in it."
    )


class Repository(Struct, frozen=True, kw_only=True, rename="camel", forbid_unknown_fields=True):
    """One entry of the operator's list. A bad value raises `ValueError`."""

    url: str
    remote: str | None = None
    """Where to clone from and push to in place of `url`: a mirror, or a folder on this machine."""
    branch: str | None = None
    """The base branch when the request names none. By default, the remote's own."""
    setup: str | None = None
    """Run once in each new clone, before the model can change it."""
    setup_hosts: tuple[str, ...] = ()
    """What the setup command may reach: `host`, `*.host` or `host:port`."""
    command_hosts: tuple[str, ...] = ()
    """What a command may reach, if its approval says so."""
    setup_timeout_s: float = 600
    timeout_s: float = 120
    variables: dict[str, str] = {}
    mounts: tuple[str, ...] = ()
    """Folders of this machine, such as a toolchain, that approved commands may read."""
    preapproved: tuple[str, ...] = ()
    """Commands that run without asking. A last word of `*` stands for any arguments."""
    deny: tuple[str, ...] = ()
    """A program, then words that must all be among its arguments. Each may be a glob."""

    def __post_init__(self) -> None:
        try:
            parse_url(self.url)
        except WorkspaceError as error:
            raise ValueError(f"{error} Name a local folder under `remote`.") from None
        if re.match(r"\w+://[^/@]*:[^/@]*@", self.remote or ""):
            raise ValueError("`remote` holds a password. Give the code host a token instead.")
        # Git would put it in a command line, and in the clone's config for the model to read.
        if any(_HTTP_USER.match(url) for url in (self.url, self.source)):
            raise ValueError(
                "An HTTPS URL may have no user name or token before `@`. Remove it, and give the "
                "code host a token instead."
            )
        if min(self.timeout_s, self.setup_timeout_s) <= 0:
            raise ValueError("A timeout must be more than 0 seconds.")
        for mount in self.mounts:
            if not mount.startswith("/"):
                raise ValueError(f"The mount {mount!r} must be an absolute path.")
        for name, value in self.variables.items():
            if not name.isidentifier() or "\0" in value:
                raise ValueError(f"{name!r} cannot be set as an environment variable.")
        for host in (*self.setup_hosts, *self.command_hosts):
            if not re.fullmatch(r"[\w*.-]+(:\d+)?", host):
                raise ValueError(f"{host!r} must be a host name alone, such as `example.com`.")
        if has_shell_syntax(self.setup or ""):
            raise ValueError("`setup` is not run by a shell. Write it as `sh -c '...'`.")
        for command in (*self.preapproved, *self.deny, *filter(None, [self.setup])):
            try:
                words = shlex.split(command)
            except ValueError:
                words = []
            if not words:
                raise ValueError(f"The command {command!r} is empty or has an unclosed quote.")

    @property
    def address(self) -> Address:
        return parse_url(self.url)

    @property
    def source(self) -> str:
        return self.remote or self.url.strip()


def find_repository(url: str, listed: Sequence[Repository]) -> Repository:
    address = parse_url(url)
    for repository in listed:
        if repository.address.matches(address):
            return repository
    urls = ", ".join(repository.url for repository in listed) or "none"
    raise WorkspaceError(
        f"{address.host}/{address.name} is not among the repositories allowed here ({urls}). "
        "An operator can add it."
    )
