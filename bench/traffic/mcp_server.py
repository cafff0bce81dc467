"""An MCP server with one tool, which reads as many lines as it is asked for.

The mock serves it over HTTP. Run as a module, it speaks over stdio.
"""

import sys
from functools import lru_cache

from msgspec import json

TOOL = "read"
LINE = "The quick brown fox jumps over the lazy dog, as it does every day.\n"


def call(lines: int) -> bytes:
    params = {"name": TOOL, "arguments": {"path": "notes.txt", "lines": lines}}
    return json.encode({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})


@lru_cache
def answer(request: bytes) -> bytes:
    asked = json.decode(request)
    result = {"content": [{"type": "text", "text": LINE * asked["params"]["arguments"]["lines"]}]}
    return json.encode({"jsonrpc": "2.0", "id": asked["id"], "result": result})


if __name__ == "__main__":
    for line in sys.stdin.buffer:
        sys.stdout.buffer.write(answer(line) + b"\n")
        sys.stdout.buffer.flush()
