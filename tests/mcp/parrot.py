"""A stdio server that starts at once, and answers a request with what it knows of itself."""

import json
import os
import sys


def say(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


print("a banner, which is no protocol", flush=True)
print("starting with", os.environ.get("TOKEN"), file=sys.stderr, flush=True)
held = []
for line in sys.stdin:
    request = json.loads(line)
    params = request.get("params", {})
    if params.get("name") == "exit":
        sys.exit(7)
    if token := params.get("_meta", {}).get("progressToken"):
        say(method="notifications/progress", params={"progressToken": token, "progress": 1})
    if "id" in request:
        held.append(request)
    if params.get("name") == "pair" and len(held) < 2:
        continue
    while held:
        asked = held.pop()
        about = {"pid": os.getpid(), "env": dict(os.environ), "params": asked.get("params")}
        say(id=asked["id"], result={"content": [], "structuredContent": about})
