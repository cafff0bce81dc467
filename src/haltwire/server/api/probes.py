"""The routes that need no key."""

from haltwire import __version__
from haltwire.kernel.commands import RenewLease
from haltwire.server.api.routing import PUBLIC, Routes, Visit

routes = Routes()


@routes("GET /healthz", PUBLIC)
async def health(visit: Visit) -> dict[str, str]:
    """Whether the process is serving."""
    return {"status": "ok"}


@routes("GET /readyz", PUBLIC)
async def readiness(visit: Visit) -> dict[str, str]:
    """Whether a call would be admitted. The probe commits a real write."""
    visit.governor.check_capacity()
    await visit.submit(RenewLease(visit.governor.holder))
    return {"status": "ok"}


@routes("GET /version", PUBLIC)
async def version(visit: Visit) -> dict[str, str]:
    """The release. `commit` and `date` are empty, since there is no build to take them from."""
    return {"version": __version__, "commit": "", "date": ""}
