"""An agent that would loop for ever, and the budget that stops it. It calls no model.

Start `haltwire serve`, then run this. It reads HALTWIRE_URL and HALTWIRE_API_TOKEN, if set.
"""

import json
import os
import sys
from typing import Any
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

URL = (os.environ.get("HALTWIRE_URL") or "http://127.0.0.1:7070").rstrip("/")
TOKEN = os.environ.get("HALTWIRE_API_TOKEN", "")
LOOPS = 5


def post(path: str, body: object) -> Any:
    headers = {"Content-Type": "application/json", "X-Haltwire-Key": TOKEN}
    request = Request(URL + path, json.dumps(body).encode(), headers)
    with build_opener(ProxyHandler({})).open(request, timeout=30) as reply:
        return json.load(reply)


def main() -> None:
    run = post("/v1/runs", {"name": "quickstart", "budget": {"loops": LOOPS}})["id"]
    print(f"Run {run} may take {LOOPS} steps.")
    try:
        while True:
            step = post(f"/v1/runs/{run}/steps", {})["stepIndex"]
            print(f"Step {step}: allowed. Your agent would do its work here.")
    except HTTPError as refusal:
        if refusal.code != 402:
            raise
        print(f"Stopped with a 402: {json.load(refusal)['code']}.")
    print(f"See its receipt with: haltwire runs show {run}")


if __name__ == "__main__":
    try:
        main()
    except HTTPError as error:
        sys.exit(f"{URL} answered {error.code}: {error.read().decode(errors='replace')!r}")
    except OSError as error:
        sys.exit(f"No daemon at {URL} ({error}). Start `haltwire serve`, or set HALTWIRE_URL.")
