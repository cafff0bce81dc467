"""Where a session shows its work: a code channel or, failing that, a thread."""

from haltwire.slack.core import Core
from haltwire.slack.state.records import Session
from haltwire.slack.surfaces.code_channel import CodeChannel
from haltwire.slack.surfaces.surface import Surface
from haltwire.slack.surfaces.thread import Thread


def surface_for(core: Core, session: Session) -> Surface:
    return (Thread if session.place.thread_ts else CodeChannel)(core, session)
