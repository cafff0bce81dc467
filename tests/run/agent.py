"""A small agent that starts quickly: `agent.py CALLS` makes that many calls, or fails."""

import json
import os
import sys
import urllib.error
import urllib.request


def post(path, body):
    headers = {"Authorization": f"Bearer {os.environ['OPENAI_API_KEY']}"}
    address = os.environ["OPENAI_BASE_URL"] + path
    request = urllib.request.Request(address, json.dumps(body).encode(), headers)
    try:
        with urllib.request.urlopen(request) as reply:
            return json.load(reply)
    except urllib.error.HTTPError as error:
        sys.exit(json.load(error)["error"]["message"])


if __name__ == "__main__":
    for _ in range(int(sys.argv[1])):
        question = {"role": "user", "content": "hi"}
        model = os.environ.get("MODEL", "test-chat")
        (choice,) = post("/chat/completions", {"model": model, "messages": [question]})["choices"]
        print(choice["finish_reason"], flush=True)
