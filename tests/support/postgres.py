"""A throwaway PostgreSQL server on loopback, for the tests and the benchmark."""

import os
import random
import shutil
import socket
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import NoReturn, Self
from uuid import uuid4

import psycopg
import pytest

MISSING = "PostgreSQL's server is not installed (Debian: apt-get install postgresql)"


def unavailable(reason: str) -> NoReturn:
    """Skip on a developer's machine; CI must run everything."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def free_port() -> int:
    """Below those that the system hands out, so that it is still free after a test's outage."""
    while True:
        port = random.SystemRandom().randrange(12_000, 32_000)
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port


def find_programs() -> Path | None:
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    initdb = debian[-1] if debian else shutil.which("initdb")
    return Path(initdb).resolve().parent if initdb else None


class PostgresServer:
    def __init__(self, syncs: bool = False) -> None:
        """Tests need no syncs: they kill processes, and never the machine."""
        self.programs = find_programs() or unavailable(MISSING)
        self._syncs = syncs
        on_disk = "/var/tmp" if syncs else None  # /tmp may be in memory, where a sync is free.
        self.folder = Path(tempfile.mkdtemp(prefix="haltwire-postgres-", dir=on_disk))
        self.data = self.folder / "data"
        self.port = free_port()
        self._user = "postgres" if os.geteuid() == 0 else None  # It refuses to run as root.
        if self._user:
            shutil.chown(self.folder, self._user)

    def __enter__(self) -> Self:
        self.run("initdb", "-D", self.data, "-U", "test", "-A", "trust", "-E", "UTF8", "--no-sync")
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        if (self.data / "postmaster.pid").exists():
            self.stop("immediate")
        shutil.rmtree(self.folder)

    def start(self) -> None:
        options = f"-p {self.port} -k {self.folder} -c listen_addresses=127.0.0.1"
        options += f" -c fsync={self._syncs}"
        self.run("pg_ctl", "-D", self.data, "-l", self.folder / "log", "-o", options, "-w", "start")

    def stop(self, mode: str = "fast") -> None:
        self.run("pg_ctl", "-D", self.data, "-m", mode, "-w", "stop")

    def url(self, database: str, port: int | None = None) -> str:
        return f"postgresql://test@127.0.0.1:{port or self.port}/{database}"

    def empty_database(self) -> str:
        """Always the same one, since copying a new one costs more than most tests do."""
        with psycopg.connect(self.url("postgres"), autocommit=True) as db:
            db.execute(
                "SELECT pg_terminate_backend(pid) FROM pg_stat_activity "
                "WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()"
            )
            db.execute("DROP SCHEMA IF EXISTS haltwire CASCADE")
        return "postgres"

    def new_database(self) -> str:
        with psycopg.connect(self.url("postgres"), autocommit=True) as db:
            db.execute(f"CREATE DATABASE {(name := f'db_{uuid4().hex}')}")
        return name

    def version(self) -> str:
        return (self.data / "PG_VERSION").read_text().strip()

    def run(self, program: str, *arguments: object) -> None:
        subprocess.run(
            [self.programs / program, *map(str, arguments)],
            env={"HOME": str(self.folder), "LC_ALL": "C"},
            cwd=self.folder,
            user=self._user,
            stdout=subprocess.DEVNULL,
            check=True,
        )
