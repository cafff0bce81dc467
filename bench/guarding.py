"""Server CPU per request under policy. Further options are those of `python -m bench cpu`.

python -m bench.guarding --workloads small agent 2mb
"""

import shlex
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.policy_file import write_policy

_RULES = [
    {"name": f"rule{n}", "tool": f"tool{n}_*", "when": 'args.command == "rm"', "then": "block"}
    for n in range(100)
]
_BUNDLES: dict[str, dict[str, object]] = {
    "gate": {"rules": _RULES},
    "approvals": {"rules": _RULES, "approvalPolicy": {"requireFor": [{"tool": "deploy"}]}},
    "redaction": {"redact": ["email", "card", "phone", "iban", "ssn", "ip", "secret"]},
    "results": {"rules": [{"name": "r", "when": 'result.contains("@@@")', "then": "block"}]},
}


def main() -> int:
    command = [sys.executable, "-m", "bench", "cpu", "--targets", "haltwire", *sys.argv[1:]]
    with TemporaryDirectory() as folder:
        for name, bundle in _BUNDLES.items():
            write_policy(path := Path(folder, f"{name}.yaml"), bundle)
            command += ["--variant", f"{name}: HALTWIRE_POLICY_FILE={shlex.quote(str(path))}"]
        return subprocess.run(command, check=False).returncode


if __name__ == "__main__":
    sys.exit(main())
