"""Memory: the user's files, and facts that agents store."""

from datetime import datetime
from typing import Annotated, Literal

from msgspec import UNSET, Meta, Struct, UnsetType

from haltwire.wire.fields import Text


class MemoryEntry(Struct, rename="camel", kw_only=True):
    namespace: str
    name: str
    title: str
    description: str | UnsetType = UNSET
    format: Literal["markdown", "yaml", "text"]
    size: int
    mod_time: datetime


class MemoryFile(MemoryEntry, kw_only=True):
    content: str


class Namespace(Struct):
    namespace: Text = ""


class MemorySearch(Namespace):
    q: Text = ""


class MemoryName(Namespace, kw_only=True):
    name: Annotated[Text, Meta(min_length=1)]


class NewFact(Struct, rename="camel"):
    key: Annotated[Text, Meta(min_length=1)]
    namespace: Text = ""
    value: Annotated[str, Meta(pattern=r"^[^\x00]*$")] = ""
    run_id: Text = ""


class Fact(Struct, rename="camel", omit_defaults=True):
    namespace: str
    key: str
    value: str
    updated_at: datetime
    run_id: str = ""
