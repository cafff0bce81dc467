import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack

import pytest

from tests.support.books import audit, connect


class Shell:
    """Runs the real command, in an emptied environment and a session of its own."""

    def __init__(self, home, variables):
        self.home = home
        self.variables = variables
        self.started = ExitStack()

    def start(self, *arguments, **variables):
        process = subprocess.Popen(
            [sys.executable, "-m", "haltwire", *map(str, arguments)],
            env={k: v for k, v in (self.variables | variables).items() if v is not None},
            cwd=self.home,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        self.started.enter_context(process)
        self.started.callback(process.kill)
        return process

    def __call__(self, *arguments, **variables):
        return self.finish(self.start(*arguments, **variables))

    def finish(self, process):
        out, err = process.communicate(timeout=120)
        return subprocess.CompletedProcess(process.args, process.returncode, out, err)

    def receipt(self, done):
        return json.loads(done.stderr.splitlines()[-1])

    def runs(self, **variables):
        return json.loads(self("runs", "list", "--json", **variables).stdout)

    def until(self, condition):
        give_up = time.monotonic() + 60
        while not (found := condition()):
            assert time.monotonic() < give_up
            time.sleep(0.05)
        return found


@pytest.fixture
def shell(provider, data_dir, tmp_path):
    (data_dir / "prices.json").write_text(json.dumps(provider.prices))
    (home := tmp_path / "home").mkdir()
    variables = {
        **{name: value for name, value in os.environ.items() if name.startswith("COVERAGE_")},
        "HOME": str(home),
        "TMPDIR": str(home),
        "PATH": f"{os.path.dirname(sys.executable)}:/usr/bin:/bin",
        "HALTWIRE_DATA_DIR": str(data_dir),
        "HALTWIRE_OPENAI_BASE_URL": provider.url,
        "HALTWIRE_ANTHROPIC_BASE_URL": provider.url,
        "OPENAI_API_KEY": "made-up-openai-key",
        "ANTHROPIC_API_KEY": "made-up-anthropic-key",
    }
    shell = Shell(home, variables)
    with shell.started:
        yield shell
    with connect(variables) as db:
        audit(db, settled=False)
