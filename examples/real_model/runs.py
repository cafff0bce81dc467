"""Create a run on a haltwire daemon and read its books, over plain HTTP."""

from decimal import Decimal
from typing import Any

import httpx


class Run:
    def __init__(self, daemon_url: str, name: str, cap_dollars: Decimal) -> None:
        created = httpx.post(
            f"{daemon_url}/v1/runs",
            json={"name": name, "budget": {"dollars": float(cap_dollars)}},
            trust_env=False,
        )
        run_id = created.raise_for_status().json()["id"]
        self._api_url = f"{daemon_url}/v1/runs/{run_id}"
        self.base_url = f"{daemon_url}/r/{run_id}"
        """Model calls sent here are charged to this run."""

    def state(self) -> dict[str, Any]:
        return dict(_get(self._api_url))

    def ledger(self) -> list[dict[str, Any]]:
        return list(_get(f"{self._api_url}/ledger"))


def _get(url: str) -> Any:
    # Decimals let dollar amounts be compared exactly, with no tolerance.
    return httpx.get(url, trust_env=False).raise_for_status().json(parse_float=Decimal)
