"""The workspaces that the app is in, and its token for each.

Those from OAuth are kept on disk under a key derived from the client secret, so that a copy of the
data directory gives no token away.
"""

import base64
import hmac
from collections.abc import Collection
from contextlib import closing
from pathlib import Path

from cryptography.fernet import Fernet, InvalidToken
from msgspec import Struct, json, structs

from haltwire.slack.manifest import INSTALL_PATH
from haltwire.store.migrate import migrate
from haltwire.store.sqlite import Sqlite

FILE = "installs.db"
MIGRATIONS = Path(__file__).with_name("migrations")


class Install(Struct, frozen=True):
    id: str
    """The workspace's, or the organisation's if the app was installed for all of it."""
    name: str
    enterprise_id: str | None
    token: str
    bot_user_id: str
    bot_id: str
    installed_at: int = 0
    teams: frozenset[str] = frozenset()
    """Those of an organisation's workspaces that have been heard from."""

    def __repr__(self) -> str:
        return f"Install({self.id})"


class Vault:
    def __init__(self, folder: Path, client_secret: str) -> None:
        key = hmac.digest(client_secret.encode(), b"haltwire: Slack installs", "sha256")
        self._cipher = Fernet(base64.urlsafe_b64encode(key))
        self._path = folder / FILE

    def read(self) -> dict[str, Install | None]:
        """None for one that was sealed under another secret, which is kept in case that returns."""
        if not self._path.exists():
            return {}
        with closing(self._open()) as db:
            rows = db.execute("SELECT id, sealed FROM installs")
        return {install_id: self._unsealed(sealed) for install_id, sealed in rows}

    def put(self, install: Install) -> None:
        sealed = self._cipher.encrypt(json.encode(install)).decode()
        with closing(self._open()) as db:
            db.execute("INSERT OR REPLACE INTO installs VALUES (?, ?)", [install.id, sealed])

    def delete(self, install_id: str) -> None:
        with closing(self._open()) as db:
            db.execute("DELETE FROM installs WHERE id = ?", [install_id])

    def _open(self) -> Sqlite:
        self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._path.touch(mode=0o600)
        migrate(db := Sqlite(self._path), MIGRATIONS)
        return db

    def _unsealed(self, sealed: str) -> Install | None:
        try:
            return json.decode(self._cipher.decrypt(sealed), type=Install)
        except InvalidToken:
            return None


class Installs:
    """Serves only the `listed` workspaces and organisations, if any are listed."""

    def __init__(self, listed: Collection[str], vault: Vault | None = None) -> None:
        self._listed = listed
        self._vault = vault
        stored = vault.read() if vault else {}
        self._all = {install.id: install for install in stored.values() if install}
        self._unreadable = [install_id for install_id in stored if install_id not in self._all]

    def advice(self) -> str:
        """For the operator, if some of what was stored cannot be used."""
        if not self._unreadable:
            return ""
        return (
            f"The tokens of {', '.join(self._unreadable)} were stored under another "
            f"SLACK_CLIENT_SECRET. Set that again, or install the app anew at {INSTALL_PATH}."
        )

    def admits(self, install: Install) -> bool:
        listed = self._listed
        return not listed or install.id in listed or install.enterprise_id in listed

    def served(self) -> list[Install]:
        return [install for install in self._all.values() if self.admits(install)]

    def find(self, team_id: str | None, enterprise_id: str | None = None) -> Install | None:
        served = {install.id: install for install in self.served()}
        found = served.get(team_id or "") or served.get(enterprise_id or "")
        return found or next((each for each in served.values() if team_id in each.teams), None)

    def add(self, install: Install) -> None:
        if earlier := self._all.get(install.id):
            install = structs.replace(install, teams=install.teams | earlier.teams)
        if self._vault:
            self._vault.put(install)
        self._all[install.id] = install

    def note_team(self, install: Install, team_id: str | None) -> None:
        """So that an organisation's token can later be found by the workspace's id alone."""
        if team_id and install.id == install.enterprise_id and team_id not in install.teams:
            self.add(structs.replace(install, teams=frozenset([team_id])))

    def remove(self, install_id: str) -> None:
        if self._vault:
            self._vault.delete(install_id)
        self._all.pop(install_id, None)
