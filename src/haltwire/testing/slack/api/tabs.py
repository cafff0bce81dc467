"""A code channel's tabs, and the canvases that they show."""

import re
from collections.abc import Mapping

from haltwire.testing.slack.api.asking import Asking, Method, Refusal, require
from haltwire.testing.slack.api.blocks import checked
from haltwire.testing.slack.api.sessions import MANAGE
from haltwire.testing.slack.markup import Json
from haltwire.testing.slack.things import Canvas, View

_NEEDS = {
    "diff": ("content",),
    "html": ("view_key", "content"),
    "canvas": ("view_key", "canvas_id"),
    "block_kit": ("view_key", "blocks"),
    "pull_request": ("pr_url",),
}
_MOST_BYTES = 1_000_000


def set_view(ask: Asking) -> Json:
    channel, kind, world = ask.code_channel(), ask.get("type", "html"), ask.world
    require(kind in _NEEDS, "invalid_arguments")
    for name in _NEEDS[kind]:
        require(ask.get(name), "missing_required_arg", detail=name)
    content = ask.get("content", ask.get("pr_url", ""))
    require(len(content.encode()) <= _MOST_BYTES, "content_too_large")
    require(ask.get("access_level", "read") in ("read", "write", "comment"), "invalid_arguments")
    checked(ask.get("blocks", []), most=100)
    if kind == "canvas":
        _canvas(ask)
    key = ask.sized("view_key", 256) if "view_key" in _NEEDS[kind] else None
    view = next((v for v in channel.views if v.key == key and (key or v.type == kind)), None)
    if view is None:
        require(len(channel.views) < 5, "too_many_views")
        channel.views.append(view := View(world.new_id("V"), kind, key, world.new_id("F")))
    view.type, view.content, view.arguments = kind, content, ask.arguments
    view.name = ask.get("name", view.name or key or kind)
    view.version += 1
    world.note("view", channel, ask.bot, view)
    return {"view_id": view.id, "file_id": view.file_id, "content_version": view.version}


def list_views(ask: Asking) -> Json:
    label = ask.world.switches.view_label
    return {
        "views": [
            {"view_id": view.id, label: view.name, "content_version": view.version}
            | ({"view_key": view.key} if view.key else {})
            for view in ask.code_channel().views
        ]
    }


def remove_view(ask: Asking) -> Json:
    channel, view_id, key = ask.code_channel(), ask.get("view_id"), ask.get("view_key")
    require(bool(view_id) != bool(key), "invalid_arguments")
    for view in channel.views:
        if view.id == view_id or (key and view.key == key):
            channel.views.remove(view)
            ask.world.note("view_removed", channel, ask.bot, view)
            return {"view_id": view.id}
    raise Refusal("view_not_found")


def create_canvas(ask: Asking) -> Json:
    require(ask.world.switches.canvases, "free_teams_cannot_create_non_tabbed_canvases")
    markdown = ask.get("document_content", {}).get("markdown", "")
    _check_lists(markdown)
    canvas = Canvas(ask.world.new_id("F"), ask.workspace.id, ask.get("title", ""), markdown)
    ask.world.canvases[canvas.id] = canvas
    ask.world.note("canvas", None, ask.bot, canvas)
    return {"canvas_id": canvas.id}


def set_canvas_content(ask: Asking) -> Json:
    channel, content = ask.code_channel("channel"), ask["content"]
    require(ask.world.switches.canvases, "feature_not_enabled")
    require(len(content.encode()) <= _MOST_BYTES, "content_too_large")
    canvas = _canvas(ask)
    changed = set(content.split("\n\n")) - set(canvas.content.split("\n\n"))
    canvas.content = content
    canvas.comments = [each for each in canvas.comments if each["quoted_text"] in content]
    ask.world.note("canvas", channel, ask.bot, canvas)
    return {"sections_changed_count": len(changed)}


def get_canvas(ask: Asking) -> Json:
    ask.code_channel("channel")
    canvas, wants_all = _canvas(ask), ask.flag("include_resolved")
    comments = [each for each in canvas.comments if wants_all or not each["is_resolved"]]
    has_more = len(comments) > 100
    return {"content": canvas.content, "comments": comments[:100], "has_more_comments": has_more}


def _canvas(ask: Asking) -> Canvas:
    canvas = ask.world.canvases.get(ask["canvas_id"])
    if canvas is None or canvas.team_id != ask.workspace.id:
        raise Refusal("canvas_not_found")
    return canvas


def _check_lists(markdown: str) -> None:
    is_numbered = False
    for number, line in enumerate(markdown.split("\n"), start=1):
        if line[:1].strip():
            is_numbered = bool(re.match(r"\d+[.)] ", line))
        elif is_numbered and re.match(r"\s+[-*+] ", line):
            detail = f"line {number}: a bulleted list cannot be nested in a numbered list"
            raise Refusal("canvas_creation_failed", detail=detail)


METHODS: Mapping[str, Method] = {
    "agents.conversations.setView": Method(set_view, MANAGE, 3),
    "agents.conversations.listViews": Method(list_views, MANAGE, 3),
    "agents.conversations.removeView": Method(remove_view, MANAGE, 3),
    "agents.conversations.setCanvasContent": Method(set_canvas_content, MANAGE, 3),
    "agents.conversations.getCanvas": Method(get_canvas, MANAGE, 3),
    "canvases.create": Method(create_canvas, "canvases:write", 2),
}
