"""Who may talk to the app, reach a repository, and decide an approval. Doubt is a no."""

from collections.abc import Iterable

from haltwire.slack.config import Approvers, Audience, Config, Listing
from haltwire.slack.state.records import Session
from haltwire.slack.tasks import log
from haltwire.slack.web.calls import SlackError
from haltwire.slack.web.directory import Directory

_UNCHECKED = "Slack did not say who you are just now, so nothing was done. Please try again."
_ASK = "The operator of haltwire can change that."


class Permissions:
    """Each `why_not` gives a sentence for the person who is refused, or "" to allow."""

    def __init__(self, config: Config, directory: Directory) -> None:
        self._config = config
        self._directory = directory

    async def why_not_talk(self, team: str, user: str, channel: str, *, is_shared: bool) -> str:
        """`channel` is where the request was made, or "" where that does not matter."""
        access = self._config.access
        if access.workspaces and team not in access.workspaces:
            return f"This app is not open to this workspace. {_ASK}"
        if channel and not access.takes_in(channel):
            return f"This app does not take requests here. {_ASK}"
        if is_shared and not access.shared_channels:
            return f"This app does not work in channels shared with other organisations. {_ASK}"
        try:
            if not await self._directory.is_member(team, user, guests=access.guests):
                return "This app is open to full members of this workspace only."
            if not await self._is_in(team, user, access):
                return f"You are not among the people who may use this app. {_ASK}"
        except SlackError as error:
            log.warning("%s", error)
            return _UNCHECKED
        return ""

    async def why_not_steer(self, session: Session, user: str, *, is_shared: bool = False) -> str:
        team, channel = session.place.team, session.request.channel
        if why := await self.why_not_talk(team, user, channel, is_shared=is_shared):
            return why
        return await self.why_not_reach(session, user)

    async def why_not_reach(self, session: Session, user: str) -> str:
        """All that the session has cloned. What is no longer listed is open to nobody."""
        for url in filter(None, [session.repository, *session.earlier_repositories]):
            if self._config.listing(url) not in await self.repositories(session, [user]):
                return f"This session's repository is not open to you. {_ASK}"
        return ""

    async def why_not_decide(self, session: Session, user: str, *, approve: bool) -> str:
        """A requester can always say no to their own session."""
        team, approvers = session.place.team, self.approvers(session)
        try:
            if not await self._directory.is_member(team, user):
                return "Only full members of this workspace can decide an approval."
            is_listed = await self._directory.is_among(team, user, approvers)
        except SlackError as error:
            log.warning("%s", error)
            return _UNCHECKED
        is_requester = user == session.requester
        if not (is_listed or (is_requester and not (approve and approvers.names_anyone))):
            return "You are not among those who may decide this. It stays open for them."
        if approve and user in session.askers and not approvers.self_approval:
            return "You asked for this work, so someone else must approve it."
        # A requester's say rests on their access, which may have ended since they asked.
        return await self.why_not_steer(session, user) if approve and not is_listed else ""

    def approvers(self, session: Session) -> Approvers:
        return self._config.approvers_for(session.repository, session.request.channel)

    async def repositories(self, session: Session, users: Iterable[str]) -> list[Listing]:
        """Those that are open to all of these people, from where the request was made."""
        team, channel = session.place.team, session.request.channel
        found = [each for each in self._config.repositories if each.access.takes_in(channel)]
        for user in set(users):
            found = [each for each in found if await self._surely_in(team, user, each.access)]
        return found

    async def _surely_in(self, team: str, user: str, audience: Audience) -> bool:
        try:
            return await self._is_in(team, user, audience)
        except SlackError as error:
            log.warning("%s", error)
            return False

    async def _is_in(self, team: str, user: str, audience: Audience) -> bool:
        return not audience.names_anyone or await self._directory.is_among(team, user, audience)
