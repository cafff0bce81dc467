"""The operator's file. With none, full members may talk to the app, and it can clone nothing."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from haltwire.slack.workspace import Repository, WorkspaceError, find_repository
from haltwire.wire.fields import MAX_COUNT, MAX_DOLLARS, MAX_TOKENS

# A name in place of an id would match nobody, and nothing would say why.
TeamId = Annotated[str, Meta(pattern=r"^[TE][A-Z0-9]+$")]
UserId = Annotated[str, Meta(pattern=r"^[UW][A-Z0-9]+$")]
GroupId = Annotated[str, Meta(pattern=r"^S[A-Z0-9]+$")]
ChannelId = Annotated[str, Meta(pattern=r"^[CGD][A-Z0-9]+$")]
Amount = Annotated[int, Meta(ge=1, le=MAX_COUNT)]


class Section(Struct, frozen=True, kw_only=True, rename="camel", forbid_unknown_fields=True):
    pass


class Circle(Section, frozen=True, kw_only=True):
    users: tuple[UserId, ...] = ()
    groups: tuple[GroupId, ...] = ()

    @property
    def names_anyone(self) -> bool:
        return bool(self.users or self.groups)


class Audience(Circle, frozen=True, kw_only=True):
    """A list that is left out is no limit."""

    channels: tuple[ChannelId, ...] = ()

    def takes_in(self, channel: str) -> bool:
        return not self.channels or channel in self.channels


class Access(Audience, frozen=True, kw_only=True):
    workspaces: tuple[TeamId, ...] = ()
    guests: bool = False
    shared_channels: bool = False


class Approvers(Circle, frozen=True, kw_only=True):
    """With nobody listed, the requester alone decides."""

    self_approval: bool = True
    people: Literal[1, 2] = 1
    for_session: bool = False
    """Whether a card offers to allow its command for the rest of the session."""

    def __post_init__(self) -> None:
        if not self.groups and len(set(self.users)) < self.people and self.people > 1:
            raise ValueError("Two people must approve, so list two `users`, or `groups`")
        if not (self.self_approval or self.names_anyone):
            raise ValueError(
                "Without `selfApproval` nobody could approve: list `users` or `groups`"
            )


class Listing(Repository, frozen=True, kw_only=True):
    access: Audience = Audience()
    approvers: Approvers | None = None


class ChannelTerms(Section, frozen=True, kw_only=True):
    id: ChannelId
    repository: str = ""
    approvers: Approvers | None = None


class UserTerms(Section, frozen=True, kw_only=True):
    id: UserId
    repository: str = ""


class Budget(Section, frozen=True, kw_only=True):
    dollars: Annotated[float, Meta(ge=0.01, le=MAX_DOLLARS)] | None = None
    """If left out, the default for this kind of budget."""
    tokens: Annotated[int, Meta(ge=1, le=MAX_TOKENS)] | None = None
    loops: Amount | None = None
    seconds: Amount | None = None


class Budgets(Section, frozen=True, kw_only=True):
    session: Budget = Budget()
    user: Budget = Budget()
    workspace: Budget = Budget()


class Limits(Section, frozen=True, kw_only=True):
    sessions: Amount = 16
    """At work at once. One that is idle or waits for a person does not count."""
    sandboxes: Amount = 4
    steps: Amount = 50
    """Model calls in one turn."""
    history_characters: Annotated[int, Meta(ge=1000, le=MAX_COUNT)] = 400_000
    idle_hours: Amount = 72
    retention_days: Amount = 7


class GitHubAddress(Section, frozen=True, kw_only=True):
    host: str = "github.com"
    api_url: Annotated[str, Meta(pattern=r"^(https://|http://127\.0\.0\.1[:/])")] | None = None


class Config(Section, frozen=True, kw_only=True):
    access: Access = Access()
    repositories: tuple[Listing, ...] = ()
    approvers: Approvers = Approvers()
    channels: tuple[ChannelTerms, ...] = ()
    users: tuple[UserTerms, ...] = ()
    budgets: Budgets = Budgets()
    limits: Limits = Limits()
    github: GitHubAddress = GitHubAddress()
    surface: Literal["auto", "code_channel", "thread"] = "auto"
    sandbox: Literal["bubblewrap", "unsandboxed"] = "bubblewrap"
    backend: Literal["claude-agent-sdk", "openai-agents", "pydantic-ai"] = "pydantic-ai"
    model: str = ""
    router_model: str = ""

    def listing(self, url: str) -> Listing | None:
        try:
            found = find_repository(url, self.repositories)
        except WorkspaceError:
            return None
        return next(listing for listing in self.repositories if listing is found)

    def default_repository(self, channel: str, user: str) -> str:
        named = [terms.repository for terms in self.channels if terms.id == channel]
        named += [terms.repository for terms in self.users if terms.id == user]
        return next(filter(None, named), "")

    def approvers_for(self, repository: str, channel: str) -> Approvers:
        """A repository's come first, or asking from another channel would get round them."""
        listing = self.listing(repository)
        named = [listing.approvers if listing else None]
        named += [terms.approvers for terms in self.channels if terms.id == channel]
        return next(filter(None, named), self.approvers)
