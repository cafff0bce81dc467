"""An adapter without its framework."""

import runpy
import sys
from pathlib import Path

import pytest

from haltwire import adapters


def test_a_missing_framework_is_named_with_the_command_that_installs_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "claude_agent_sdk", None)

    with pytest.raises(ImportError, match=r"pip install .*\[claude-agent-sdk\]"):
        runpy.run_path(str(Path(adapters.__file__).with_name("claude_agent_sdk.py")))
