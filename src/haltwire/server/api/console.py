"""The way into the console, for whoever has a key and would rather not type it in a browser."""

from haltwire.runtime.access import APPROVERS
from haltwire.runtime.sessions import Sessions
from haltwire.runtime.views import moment
from haltwire.server.api.routing import Routes, Visit
from haltwire.wire.keys import ConsoleLink

routes = Routes()


@routes("POST /v1/console/links", APPROVERS, status=201)
async def create_link(visit: Visit) -> ConsoleLink:
    """Make a link that signs one browser in to the console, as this key."""
    path, link = await Sessions(visit.governor.access, visit.governor.store).link_for(visit.visitor)
    return ConsoleLink(path, moment(link.expires_us))
