from contextlib import closing

import pytest

from haltwire.kernel.accounts import Budget
from haltwire.kernel.admission import Ask
from haltwire.kernel.callers import OPERATOR, Caller
from haltwire.kernel.events import Charge, Outcome
from haltwire.kernel.holding import Admit
from haltwire.kernel.lifecycle import OpenRun
from haltwire.kernel.periods import day_id, utc_day
from haltwire.kernel.pricing import Usage
from haltwire.kernel.registry import Registry, Terms
from haltwire.kernel.settling import Settle
from haltwire.runtime.audit.sealer import Sealer
from haltwire.runtime.database import open_database, wall_clock
from haltwire.runtime.environment import Environment
from haltwire.runtime.settings import load_settings
from haltwire.store import inspection, queries
from haltwire.store.store import Store
from haltwire.store.transaction import Writer


class Office:
    """A ledger with no daemon, written to through the kernel's commands or behind their back."""

    def __init__(self, environment, cli):
        self.environment = environment
        self._cli = cli
        self.connect = open_database(load_settings(Environment(environment)))
        self.db = self.connect()
        self.now_us = None
        self.writer = Writer(self.connect, lambda: self.now_us or wall_clock())
        self.registry = Registry(key_terms={"ann": Terms((0, 0, 0, 0), "red")})
        self._calls = 0

    def close(self):
        self.db.close()
        self.writer.close()

    def audit(self, *arguments, **environment):
        return self._cli("audit", *arguments, **self.environment | environment)

    def write(self, *commands):
        return self.writer.run_all(commands)

    def open(self, run, key="ann", **fields):
        self.write(OpenRun(run, OPERATOR, self.registry, Budget(nanos=10**10), key=key, **fields))

    def charge(self, run, nanos=75_000, *, times=1, key="ann", provider="openai", model="gpt-4o"):
        commands = []
        for _ in range(times):
            self._calls += 1
            admit = Admit(
                hold_id=f"call-{self._calls}",
                holder="test",
                caller=Caller(key),
                registry=self.registry,
                run_id=run,
                period_id=day_id(utc_day(self.now_us or wall_clock()), key),
                provider=provider,
                model=model,
                ask=Ask(input_tokens=10, input_nanos=nanos, output_picos=1, wanted=5),
            )
            charge = Charge(Outcome.OK, nanos, Usage(input=10, output=5), response_id="reply")
            commands += [admit, Settle(admit.rows(), charge)]
        self.write(*commands)

    def run(self, run):
        return queries.run(self.db, run)

    async def seal(self, **environment):
        """What a daemon does when it shuts down."""
        store = Store(self.connect, wall_clock)
        await Sealer(load_settings(Environment(self.environment | environment)), store).close()
        await store.close()

    def sql(self, script):
        for statement in script.split(";"):
            self.db.execute(statement)

    def rehash(self, run):
        head = ""
        for event in list(inspection.events(self.db, run)):
            head = event.digest(head)
            sql = "UPDATE events SET hash = ? WHERE run_id = ? AND seq = ?"
            self.db.execute(sql, [head, run, event.seq])
        sql = "UPDATE runs SET chain_head = ?, chain_length = ? WHERE id = ?"
        self.db.execute(sql, [head, event.seq, run])


@pytest.fixture
def office(ledger, cli):
    with closing(Office(ledger, cli)) as office:
        yield office
