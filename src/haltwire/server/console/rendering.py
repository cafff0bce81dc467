"""Templates into HTML. Every value is escaped, and whatever would not show is spelled out."""

from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path

from aiohttp import web
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from haltwire.kernel.configuring import BUILT_IN_KEYS
from haltwire.kernel.errors import Refused
from haltwire.kernel.spelling import exact
from haltwire.kernel.standing import WHY_STOPPED
from haltwire.server.console import ROOT, charts, timeline, wording
from haltwire.server.console.browser import HEADERS

FOLDER = Path(__file__).parent
ASSETS = {"console.css": "text/css", "console.js": "text/javascript", "icon.svg": "image/svg+xml"}
_SESSIONLESS: Mapping[str, object] = {
    "viewer": None,
    "csrf": "",
    "typed": {},
    "notice": "",
    "is_bound": True,
}


class Renderer:
    def __init__(self) -> None:
        self._assets = {name: (FOLDER / "static" / name).read_bytes() for name in ASSETS}
        version = sha256(b"".join(self._assets.values())).hexdigest()[:12]
        self._templates = Environment(
            loader=FileSystemLoader(FOLDER / "templates"),
            autoescape=True,
            finalize=_legible,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        self._templates.filters |= wording.FILTERS
        self._templates.globals |= {
            "asset": lambda name: f"{ROOT}/static/{name}?v={version}",
            "percent": charts.percent,
            "describe": timeline.describe,
            "built_in_keys": BUILT_IN_KEYS,
            "why_stopped": WHY_STOPPED,
        }

    def page(self, template: str, context: Mapping[str, object]) -> str:
        return self._templates.get_template(f"{template}.html").render(_SESSIONLESS, **context)

    def asset(self, name: str) -> web.Response:
        if name not in ASSETS:
            raise Refused("not_found", "The console has no such file.")
        headers = {**HEADERS, "Cache-Control": "max-age=31536000, immutable"}
        kind = ASSETS[name]
        return web.Response(
            body=self._assets[name], headers=headers, content_type=kind, charset="utf-8"
        )


def _legible(value: object) -> object:
    if isinstance(value, Markup) or not isinstance(value, str):
        return value
    return value if value.isascii() and value.isprintable() else exact(value)
