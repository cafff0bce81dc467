import os
from datetime import UTC, datetime

import pytest

from haltwire.cli import main


@pytest.fixture
def cli(monkeypatch, capsys, tmp_path, data_dir, clock):
    """Run a command in an emptied environment; give its output, or its error if it failed.

    The last command's two streams are also in `cli.stdout` and `cli.stderr`.
    """
    monkeypatch.chdir(tmp_path)
    clock.move_to(datetime.now(UTC))  # Commands go by the real time, so a daemon must too.

    def cli(*arguments, **environment):
        settings = {"HOME": str(tmp_path), "HALTWIRE_DATA_DIR": str(data_dir), **environment}
        with monkeypatch.context() as patch, pytest.raises(SystemExit) as ended:
            patch.setattr(os, "environ", settings)
            main(list(arguments))
        output = capsys.readouterr()
        cli.stdout, cli.stderr = output
        return output.out if ended.value.code == 0 else f"{ended.value.code}{output.err}"

    return cli
