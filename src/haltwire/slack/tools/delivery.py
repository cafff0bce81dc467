"""The tools that hand the work over, and end the session."""

from functools import partial
from typing import Annotated

from msgspec import Meta, convert, to_builtins

from haltwire.slack.desk import Desk
from haltwire.slack.state.records import Question
from haltwire.slack.surfaces.surface import SET_STATUS, Failure, extent
from haltwire.slack.text import escape
from haltwire.slack.tools.tool import Review
from haltwire.slack.tools.views import Shown, Title
from haltwire.slack.web import messages
from haltwire.slack.workspace import Patch, Proposal


class OpenPullRequest(Shown):
    """Push the current `agent/` branch as it is committed, and open or update its draft pull
    request. A person must approve."""

    title: Title
    body: Annotated[str, Meta(max_length=7000)]

    async def review(self, desk: Desk) -> Review:
        proposal = await (await desk.workspace()).propose()
        particulars = {
            "Branch": f"{proposal.branch}, into {proposal.origin.base_branch}",
            "Commit": proposal.commit,
            "Changes": extent(proposal.files),
        }
        if proposal.uncommitted:
            particulars["Warning"] = "There are further changes, not committed. They stay behind."
        text = f"{self.title}\n\n{self.body}".strip()
        question = Question("Push, and open a draft pull request?", text, particulars)
        return Review({"proposal": to_builtins(proposal)}, question)

    async def run(self, desk: Desk, review: Review) -> str:
        session, proposal = desk.session, convert(review.facts["proposal"], Proposal)
        name = await desk.core.directory.name(session.place.team, session.requester)
        credit = f"Requested in Slack by `{name.replace('`', '')}` ({session.requester})."
        body = f"{self.body}\n\n---\n{credit} haltwire run: `{session.account.run_id}`"
        note_push = partial(desk.note, "push", branch=proposal.branch, commit=proposal.commit)
        delivered = await (await desk.workspace()).deliver(proposal, self.title, body, note_push)
        if isinstance(delivered, Patch):
            await desk.surface.upload_patch(delivered.filename, delivered.content)
            desk.note("patch", commit=proposal.commit)
            return "No code host is set up for this repository, so the work was posted as a patch."
        desk.note("pull_request", commit=proposal.commit, url=delivered.url)
        await desk.surface.show_pull_request(delivered.url)
        told = f"Draft pull request {delivered.outcome}: "
        desk.tell(told + f"<{escape(delivered.url)}>")
        return told + delivered.url


class ArchiveChannel(Shown):
    """End the session with a summary, once you are told that the work is finished. You are not
    called again."""

    summary: Annotated[str, Meta(min_length=1, max_length=4000)]

    async def review(self, desk: Desk) -> Review:
        if desk.core.sessions.inbox(desk.session):
            raise Failure("Not closed: people have written since. End this turn to read them.")
        workspace = await desk.workspace()
        if not await workspace.has_unpushed_work():
            return Review()
        days = desk.core.config.limits.retention_days
        warning = {"Warning": f"Some work was not pushed. It is deleted after {days} days."}
        question = Question("Close this session?", self.summary, warning)
        return Review({"tree": await workspace.tree_hash()}, question)

    async def run(self, desk: Desk, review: Review) -> str:
        session, outbox, workspace = desk.session, desk.core.outbox, await desk.workspace()
        if (message := messages.page(self.summary, "Summary")) is None:
            raise Failure("The summary is too long. Shorten it.")
        if workspace.origin:
            await workspace.checkpoint("at the close")
        desk.end_progress("Done.")
        name = f"summary-{session.closings}"  # A second try edits it, and posts no other.
        outbox.post(session.place, message, name)
        await outbox.sent(session.place, name)
        desk.surface.set_status("closed")
        await outbox.sent(session.place, SET_STATUS)
        try:
            await desk.surface.archive(outbox.ts_of(session.place, name))
        except Exception:
            desk.surface.set_status("processing")
            raise
        if session.turn:
            session.turn.is_last = True
        return "The session was closed."
