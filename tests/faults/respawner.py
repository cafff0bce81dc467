"""Forks a `haltwire serve` for each line that it reads. Prints its id, and later its status."""

import gc
import os
import sys
from importlib import import_module

from haltwire.cli import main

if __name__ == "__main__":
    import_module("haltwire.server.daemon")
    if "HALTWIRE_DATABASE_URL" in os.environ:
        import_module("haltwire.store.postgres")
    gc.freeze()
    while sys.stdin.readline():
        if not (pid := os.fork()):
            main(["serve"])
        print(pid, flush=True)
        print(os.waitpid(pid, 0)[1], flush=True)
