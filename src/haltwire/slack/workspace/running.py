"""Runs a command with the access that its kind earns, and no more."""

import shlex
import shutil
from collections.abc import Sequence

from haltwire.slack.workspace.classifier import Command, Kind
from haltwire.slack.workspace.clone import Clone
from haltwire.slack.workspace.errors import WorkspaceError
from haltwire.slack.workspace.git import NO_PROGRAMS, hardened
from haltwire.slack.workspace.processes import Ends, Watch, execute
from haltwire.slack.workspace.repositories import Repository
from haltwire.slack.workspace.results import CommandResult
from haltwire.slack.workspace.sandbox import SYSTEM_PATH, Access, Job
from haltwire.slack.workspace.watching import over_quota, size_of, watch_processes, watch_size


class Runner:
    def __init__(self, clone: Clone) -> None:
        self._clone = clone
        self._folders = (clone.tree, clone.home)
        self._used_bytes: int | None = None

    async def run(self, command: Command, repository: Repository, *, online: bool) -> CommandResult:
        if command.is_arbitrary:
            job = self._approved(command, repository, repository.command_hosts if online else ())
        elif program := shutil.which(command.argv[0], path=SYSTEM_PATH):
            job = self._unasked(command, program)
        else:
            return CommandResult(127, "", f"{command.argv[0]} is not installed.", note=command.note)
        return await self._execute(job, repository.timeout_s, command.note)

    async def set_up(self, repository: Repository) -> CommandResult | None:
        if not repository.setup:
            return None
        if problem := await self._clone.sandbox.probe():
            return CommandResult(None, "", "", stopped=problem)
        argv = tuple(shlex.split(repository.setup))
        command = Command(repository.setup, argv, ".", Kind.PREAPPROVED, "It sets the clone up.")
        job = self._approved(command, repository, repository.setup_hosts)
        return await self._execute(job, repository.setup_timeout_s, "")

    async def reserve(self, size_bytes: int) -> None:
        """Count a write against the quota."""
        used_bytes, quota_bytes = await self._used() + size_bytes, self._clone.limits.quota_bytes
        if size_bytes > 0 and used_bytes > quota_bytes:
            self._used_bytes = None
            raise WorkspaceError(over_quota(quota_bytes))
        self._used_bytes = used_bytes

    async def _used(self) -> int:
        if self._used_bytes is None:
            self._used_bytes = await size_of(self._folders)
        return self._used_bytes

    def _unasked(self, command: Command, program: str) -> Job:
        """The system's own program. It gets nothing that an earlier command could have prepared:
        no home folder, and none of the operator's variables, whose PATH may lead into the clone.
        """
        return Job(
            [program, *command.argv[1:]],
            hardened() | NO_PROGRAMS,
            self._clone.tree,
            Access.READ if command.kind is Kind.READ else Access.GIT,
            self._clone.limits,
            command.directory,
            command.is_git,
        )

    def _approved(self, command: Command, repository: Repository, hosts: Sequence[str] = ()) -> Job:
        return Job(
            # `env` takes any leading NAME=value, and reports a missing program as a shell would.
            ["/usr/bin/env", "--", *command.argv],
            repository.variables | hardened(),
            self._clone.tree,
            Access.GIT if command.is_git else Access.TREE,
            self._clone.limits,
            command.directory,
            command.is_git,
            self._clone.home,
            repository.mounts,
            hosts,
        )

    async def _execute(self, job: Job, timeout_s: float, note: str) -> CommandResult:
        limits = job.limits
        stdout, stderr = Ends(limits.stdout_characters), Ends(limits.stderr_characters)
        writes, used_bytes = job.access is not Access.READ, 0
        if writes:
            used_bytes, self._used_bytes = await self._used(), None
            self._clone.may_hold_pipes = True
        watches: list[Watch] = [
            lambda pid: watch_processes(pid, limits),
            lambda _: watch_size(self._folders, limits.quota_bytes, used_bytes),
        ]
        async with self._clone.sandbox.prepare(job) as launch:
            outcome = await execute(
                launch,
                stdout.add,
                stderr.add,
                timeout_s=timeout_s,
                output_bytes=limits.output_bytes,
                watches=watches if writes else (),
            )
        if isinstance(outcome, str):
            return CommandResult(None, stdout.text(), stderr.text(), outcome, note)
        if writes and await self._used() > limits.quota_bytes:
            note = f"{note} {over_quota(limits.quota_bytes)}".strip()
        return CommandResult(outcome, stdout.text(), stderr.text(), note=note)
