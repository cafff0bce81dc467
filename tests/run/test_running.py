import shlex
import sys
from pathlib import Path

from haltwire.testing import Reply

AGENT = sys.executable, Path(__file__).with_name("agent.py")


def test_a_halted_run_is_extended_and_resumed_by_the_commands_on_its_receipt(shell, provider):
    provider.script = Reply(output_tokens=1000)

    halted = shell("run", "--dollars", "0.05", "--", *AGENT, 6)

    assert halted.returncode == 112
    assert "Stopped: its dollar budget is spent" in halted.stderr
    assert 0.045 <= provider.bill <= 0.05
    extend, resume = (shlex.split(line)[1:] for line in halted.stderr.splitlines()[-2:])
    assert "First: haltwire runs extend" in shell(*resume).stderr
    assert shell(*extend[:-1], 1).returncode == 0
    assert shell(*resume).returncode == 0
    (run,) = shell.runs()
    assert (run["status"], run["usage"]["dollars"]) == ("completed", float(provider.bill))
