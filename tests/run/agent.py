"""A small agent that starts quickly. Give it a number of calls to make, or a tool to ask for."""

import json
import os
import sys
import urllib.error
import urllib.request


def ask(address, body=None):
    headers = {"Authorization": f"Bearer {os.environ['OPENAI_API_KEY']}"}
    request = urllib.request.Request(address, body and json.dumps(body).encode(), headers)
    try:
        with urllib.request.urlopen(request) as reply:
            return json.load(reply)
    except urllib.error.HTTPError as error:
        sys.exit(json.load(error)["error"]["message"])


def make_calls(count):
    question = {"role": "user", "content": "hi"}
    body = {"model": os.environ.get("MODEL", "test-chat"), "messages": [question]}
    for _ in range(count):
        (choice,) = ask(f"{os.environ['OPENAI_BASE_URL']}/chat/completions", body)["choices"]
        print(choice["finish_reason"], flush=True)


def get_approval(tool):
    api, run = f"{os.environ['HALTWIRE_URL']}/v1", os.environ["HALTWIRE_ENCLOSING_RUN"]
    approval = ask(f"{api}/runs/{run}/approvals", {"tool": tool, "sideEffect": "write"})
    print(ask(f"{api}/approvals/{approval['id']}?wait=60")["status"])


if __name__ == "__main__":
    make_calls(int(sys.argv[1])) if sys.argv[1].isdecimal() else get_approval(sys.argv[1])
