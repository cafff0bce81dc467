"""Put a real language model behind haltwire, and check the bill and the cap."""

import argparse
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import model
import pricing
from checks import check_cap, check_ledger
from report import Report
from servers import StartupError, haltwire_daemon, llama_server


def main() -> int:
    program = _find_llama_server()
    print(
        f"{model.NAME} on llama.cpp, priced per million tokens at ${pricing.INPUT_RATE} input, "
        f"${pricing.CACHE_READ_RATE} cached, ${pricing.OUTPUT_RATE} output",
        flush=True,
    )
    weights = model.cached_gguf()
    report = Report()
    try:
        with (
            TemporaryDirectory(prefix="haltwire-example-") as home,
            llama_server(program, weights, Path(home)) as model_url,
            haltwire_daemon(model_url, Path(home)) as daemon_url,
        ):
            check_ledger(daemon_url, report)
            check_cap(daemon_url, report)
    except StartupError as error:
        print(error, file=sys.stderr)
        return 1
    print(f"\n{report.summary()}")
    return 1 if report.failures else 0


def _find_llama_server() -> Path:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--llama-server",
        default="llama-server",
        metavar="PATH",
        help="llama.cpp's server program (default: the one on PATH)",
    )
    wanted = parser.parse_args().llama_server
    found = shutil.which(wanted)
    if found is None:
        parser.error(
            f"cannot find a program at {wanted!r}. Install llama.cpp (conda-forge has it), "
            "then put llama-server on PATH or name it with --llama-server."
        )
    return Path(found).absolute()


if __name__ == "__main__":
    sys.exit(main())
