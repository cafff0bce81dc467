"""A throwaway PostgreSQL server on loopback."""

import os
import random
import shutil
import socket
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import psycopg
import pytest


def unavailable(reason):
    """Skip on a developer's machine; CI must run everything."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def free_port():
    """Below those that the system hands out, so that it is still free after a test's outage."""
    while True:
        port = random.SystemRandom().randrange(12_000, 32_000)
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port


def _find_programs():
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    initdb = debian[-1] if debian else shutil.which("initdb")
    if not initdb:
        unavailable("PostgreSQL's server is not installed (Debian: apt-get install postgresql)")
    return Path(initdb).resolve().parent


class PostgresServer:
    def __init__(self):
        self.programs = _find_programs()
        self.folder = Path(tempfile.mkdtemp(prefix="haltwire-postgres-"))
        self.data = self.folder / "data"
        self.port = free_port()
        self._user = "postgres" if os.geteuid() == 0 else None  # It refuses to run as root.
        if self._user:
            shutil.chown(self.folder, self._user)

    def __enter__(self):
        self.run("initdb", "-D", self.data, "-U", "test", "-A", "trust", "-E", "UTF8", "--no-sync")
        self.start()
        return self

    def __exit__(self, *_):
        if (self.data / "postmaster.pid").exists():
            self.stop("immediate")
        shutil.rmtree(self.folder)

    def start(self):
        options = f"-p {self.port} -k {self.folder} -c listen_addresses=127.0.0.1"
        options += " -c fsync=off"  # Tests kill processes, and never the machine.
        self.run("pg_ctl", "-D", self.data, "-l", self.folder / "log", "-o", options, "-w", "start")

    def stop(self, mode="fast"):
        self.run("pg_ctl", "-D", self.data, "-m", mode, "-w", "stop")

    def url(self, database, port=None):
        return f"postgresql://test@127.0.0.1:{port or self.port}/{database}"

    def empty_database(self):
        """Always the same one, since copying a new one costs more than most tests do."""
        with psycopg.connect(self.url("postgres"), autocommit=True) as db:
            db.execute(
                "SELECT pg_terminate_backend(pid) FROM pg_stat_activity "
                "WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()"
            )
            db.execute("DROP SCHEMA IF EXISTS haltwire CASCADE")
        return "postgres"

    def run(self, program, *arguments):
        subprocess.run(
            [self.programs / program, *map(str, arguments)],
            env={"HOME": str(self.folder), "LC_ALL": "C"},
            cwd=self.folder,
            user=self._user,
            stdout=subprocess.DEVNULL,
            check=True,
        )
