"""The sandbox: fresh namespaces that hold the system's programs, the clone and nothing else."""

import asyncio
import os
import shutil
import socket
import sys
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path

from haltwire.slack.workspace.egress import AddressRule, Proxy, is_public
from haltwire.slack.workspace.errors import WorkspaceError
from haltwire.slack.workspace.limits import Limits
from haltwire.slack.workspace.processes import Ends, Launch, execute
from haltwire.slack.workspace.sandbox import SYSTEM_PATH, Access, Job

TREE = Path("/workspace")
HOME = Path("/home/agent")

# Started by root without these, a command would keep uid 0 and its capabilities.
_IDENTITY = ("--unshare-user", "--uid", "1000", "--gid", "1000", "--cap-drop", "ALL")
# `execute` has already made a session with no terminal. `--new-session` would take the sandbox's
# init out of the group that is killed, a moment before it asks to die with its parent.
_ISOLATION = ("--unshare-all", "--disable-userns", "--die-with-parent", *_IDENTITY)
_SYSTEM = (
    *("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64"),
    *("/etc/alternatives", "/etc/ld.so.cache", "/etc/ssl/certs", "/etc/ssl/openssl.cnf"),
    *("/etc/pki/tls/certs", "/etc/pki/ca-trust", "/etc/protocols", "/etc/services"),
)
_HERE = Path(__file__).parent
_PROXY_PORT = 3128
_PROXY_VARIABLES = ("HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy")


class Bubblewrap:
    """Share one between workspaces: it probes once."""

    confines = True

    def __init__(self, program: str = "bwrap", *, reachable: AddressRule = is_public) -> None:
        self._program = shutil.which(program) or program
        self._reachable = reachable
        self._works = False

    async def probe(self) -> str | None:
        if self._works:
            return None
        limits, errors = Limits(), Ends(400)
        argv = [self._program, *_ISOLATION, *_system(limits), *_limited(["true"], limits)]
        launch = Launch(argv, {"PATH": SYSTEM_PATH})
        try:
            code = await execute(launch, errors.add, errors.add, timeout_s=30, output_bytes=2**16)
        except WorkspaceError as error:
            cause = str(error)
        else:
            self._works = code == 0
            cause = errors.text().strip() or f"It ended with: {code}"
        if self._works:
            return None
        return (
            f"Commands cannot run, because the sandbox does not work here. {cause} An operator "
            "must install bubblewrap 0.8 or later and allow it to create user namespaces."
        )

    @asynccontextmanager
    async def prepare(self, job: Job) -> AsyncIterator[Launch]:
        await asyncio.to_thread(_check_mounts, job)
        environment = job.environment_at(TREE, HOME)
        if job.hosts:
            environment |= dict.fromkeys(_PROXY_VARIABLES, f"http://127.0.0.1:{_PROXY_PORT}")
        # The variables go in a file: an argv is public, and bwrap itself must not obey
        # an LD_PRELOAD that is meant for the command.
        settings = [word for pair in environment.items() for word in ("--setenv", *pair)]
        with open(os.memfd_create("environment"), "w+b") as arguments:
            arguments.write(b"".join(os.fsencode(word) + b"\0" for word in settings))
            arguments.seek(0)
            argv = [self._program, *_ISOLATION, *(["--share-net"] if job.hosts else [])]
            argv += ["--hostname", "sandbox", "--clearenv", "--args", str(arguments.fileno())]
            argv += [*_system(job.limits), *_folders(job), *_limited(job.argv, job.limits)]
            # `--die-with-parent` only takes hold once the sandbox has been built.
            tethered = job.access is not Access.READ
            launch = Launch(argv, {}, inherited_fds=[arguments.fileno()], tethered=tethered)
            if not job.hosts:
                yield launch
                return
            ours, theirs = socket.socketpair()
            with ours, theirs:
                async with Proxy(job.hosts, self._reachable).serving(ours):
                    argv = [*self._empty_network(theirs.fileno()), *argv]
                    fds = [arguments.fileno(), theirs.fileno()]
                    yield replace(launch, argv=argv, inherited_fds=fds)

    def _empty_network(self, channel_fd: int) -> list[str]:
        """An outer layer: a network with only a loopback, on which the proxy gets a socket."""
        layer = [self._program, *_IDENTITY, "--unshare-net", "--die-with-parent"]
        layer += ["--dev-bind", "/", "/", "--"]
        doorway = [sys.executable, "-I", "-S", str(_HERE / "doorway.py")]
        return [*layer, *doorway, str(channel_fd), str(_PROXY_PORT)]


def _system(limits: Limits) -> list[str]:
    flags = [word for path in _SYSTEM for word in ("--ro-bind-try", path, path)]
    for name in ("passwd", "group", "hosts"):
        flags += ["--ro-bind", str(_HERE / "etc" / name), f"/etc/{name}"]
    flags += ["--proc", "/proc", "--dev", "/dev"]
    for scratch in ("/tmp", "/dev/shm", str(HOME)):
        flags += ["--size", str(limits.scratch_bytes), "--tmpfs", scratch]
    return [*flags, "--remount-ro", "/dev"]


def _folders(job: Job) -> list[str]:
    flags = [word for path in job.mounts for word in ("--ro-bind", path, path)]
    if job.home:
        flags += ["--bind", str(job.home), str(HOME)]
    # A mount point cannot be renamed or replaced, so `.git` is one even where it is writable.
    writable = {".": job.access is not Access.READ, ".git": job.access is Access.GIT}
    for path, can_write in {**writable, ".git/config": False, ".git/hooks": False}.items():
        flags += ["--bind" if can_write else "--ro-bind", str(job.tree / path), str(TREE / path)]
    return [*flags, "--chdir", str(TREE / job.directory)]


def _limited(argv: Sequence[str], limits: Limits) -> list[str]:
    # The data limit, unlike the one on address space, lets Node and Java reserve what they like.
    return [
        *("--remount-ro", "/", "--", "/usr/bin/prlimit", "--core=0"),
        f"--data={limits.memory_bytes}",
        f"--nproc={limits.processes}",
        f"--fsize={limits.file_bytes}",
        "--",
        *argv,
    ]


def _check_mounts(job: Job) -> None:
    private = {
        "haltwire's data": job.tree,
        "the home folder of haltwire's user": Path(os.path.expanduser("~")),
    }
    if os.path.isfile(".env"):  # Many images work in /usr/src/app.
        private["haltwire's .env"] = Path(".env")
    for name, path in private.items():
        if mount := mount_that_shows(path, job.mounts):
            raise WorkspaceError(
                f"Commands cannot run, because they could read {mount}, which holds {name}. "
                "An operator must move that, or mount less."
            )


def mount_that_shows(path: Path, mounts: Sequence[str]) -> str | None:
    """The system's folder, or the one of `mounts`, through which a command could read `path`."""
    real = path.resolve()
    every = (*_SYSTEM, *mounts)
    return next((mount for mount in every if real.is_relative_to(os.path.realpath(mount))), None)
