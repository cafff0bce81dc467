"""The control API, metrics and commands on ledgers of three sizes."""

from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from functools import partial

from bench.harness.lab import Lab
from bench.harness.ledgers import METRICS_TOKEN, on_filled_ledgers, time_on_each
from bench.harness.rounds import Call, Plan, Turn, one_at_a_time, take_turns
from bench.harness.server import cpu_seconds_of_commands, run_command
from bench.targets.haltwire import AS_OPERATOR, COMMAND, open_run
from bench.targets.target import Gateway
from bench.traffic.fill import DAYS

_AS_SCRAPER = {"Authorization": f"Bearer {METRICS_TOKEN}"}
_TABLE = "The control plane, in ms, by the charges in the ledger"


def _summary(by: str) -> str:
    """With part-days at both ends, which have to be read from events."""
    since, until = (datetime.now(UTC) - timedelta(days) for days in (DAYS - 1, 1))
    return f"/v1/audit/summary?by={by}&since={since:%F}T12:00:00Z&until={until:%F}T12:00:00Z"


_READS: dict[str, tuple[str, Mapping[str, str], bytes]] = {
    "A page of runs": ("/v1/runs", AS_OPERATOR, b"job-"),
    "The same, as an agent": ("/v1/runs", {}, b"job-"),
    "The same, by key": ("/v1/runs?key=key-3", AS_OPERATOR, b"job-"),
    "The same, by a status that none has": ("/v1/runs?status=failed", AS_OPERATOR, b"[]"),
    "The same, by a name that none has": ("/v1/runs?name=none", AS_OPERATOR, b"[]"),
    "A summary by model": (_summary("model"), AS_OPERATOR, b"gpt-4o"),
    "A summary by team": (_summary("team"), AS_OPERATOR, b"team-1"),
    "A summary by metadata": (_summary("metadata.customer"), AS_OPERATOR, b"customer-"),
    "A scrape of `/metrics`": ("/metrics", _AS_SCRAPER, b"# TYPE"),
}
"""A path, who asks for it, and something that the answer must hold."""


async def measure(lab: Lab) -> None:
    daemons, table = await on_filled_ledgers(lab), lab.table(_TABLE)
    compare = partial(time_on_each, lab, daemons, _TABLE)
    for row, read in _READS.items():
        await compare(row, partial(_reader, lab, *read))
    await compare("Opening a run", lambda daemon: partial(open_run, lab.client(daemon)))
    for words, saying in (("runs list", "job-"), ("audit verify", "Verified")):
        turns = {name: _command(lab, each, words, saying) for name, each in daemons.items()}
        for column, cost in (await take_turns(turns, Plan(1, 0, None))).items():
            table(f"`haltwire {words}`", column, cost.elapsed_ms)


def _reader(
    lab: Lab, path: str, headers: Mapping[str, str], holding: bytes, daemon: Gateway
) -> Call:
    return partial(lab.client(daemon, headers).fetch, "GET", path, holding=holding)


def _command(lab: Lab, daemon: Gateway, words: str, saying: str) -> Turn:
    run = partial(run_command, [*COMMAND, *words.split()], daemon.server.env, lab.home(), saying)
    return one_at_a_time(run, cpu_seconds_of_commands)
