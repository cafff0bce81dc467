"""The control routes: one module for each noun, each a table of typed handlers."""

from haltwire.server.api import (
    approvals,
    audit,
    console,
    gate,
    keys,
    memory,
    once,
    policies,
    probes,
    records,
    runs,
)
from haltwire.server.api.routing import Route

ROUTES: tuple[Route, ...] = (
    *probes.routes,
    *runs.routes,
    *records.routes,
    *once.routes,
    *gate.routes,
    *approvals.routes,
    *policies.routes,
    *keys.routes,
    *console.routes,
    *memory.routes,
    *audit.routes,
)
