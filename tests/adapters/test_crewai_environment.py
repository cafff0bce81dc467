"""CrewAI's pins clash with the other frameworks', so its tests run in an environment of its own."""

import subprocess
from pathlib import Path

import pytest

from tests.support import measuring
from tests.support.postgres import unavailable

ROOT = Path(__file__).parents[2]
PYTHON = ROOT / ".envs/crewai/bin/python"
FILES = [f"tests/adapters/test_{name}.py" for name in ("every_framework", "crewai", "examples")]
OFFLINE = {
    "CREWAI_DISABLE_TELEMETRY": "true",
    "CREWAI_DISABLE_VERSION_CHECK": "true",
    "CREWAI_TRACING_ENABLED": "false",
}


@pytest.mark.timeout(600)
def test_crewai_passes_the_suite_of_every_framework_and_its_own(tmp_path):
    if not PYTHON.exists():
        unavailable("CrewAI is not installed. Run `make environments`.")
    # CrewAI loads the nearest .env as it is imported, which may hold a developer's keys.
    own = {"HOME": str(tmp_path), "PYTHONPATH": str(ROOT / "src"), "PYTHON_DOTENV_DISABLED": "1"}

    child = subprocess.run(
        [PYTHON, "-m", "pytest", "-q", "--tb=short", f"--basetemp={tmp_path / 'tests'}", *FILES],
        cwd=ROOT,
        env=own | OFFLINE | measuring.variables(),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )

    if child.returncode or "skipped" in child.stdout.splitlines()[-1]:
        pytest.fail(child.stdout, pytrace=False)
