"""Which files are read, and that reading leaves them as they were."""

import json
import shutil
from contextlib import closing

import pytest

from tests.riskkernel.datafile import TABLES, DataFile


def contents(folder):
    return {path.name: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.iterdir()}


@pytest.mark.parametrize("left_by", ["a clean stop", "a crash", "a running daemon"])
def test_the_source_is_untouched_and_its_log_is_read(old, cli, tmp_path, left_by):
    old.add("runs")
    old.add("cost_ledger", 3)
    folder = old.path.parent
    if left_by == "a clean stop":
        old.close()
    elif left_by == "a crash":
        folder = shutil.copytree(
            folder, tmp_path / "crashed", ignore=lambda *_: ["riskkernel.db-shm"]
        )
    before = contents(folder)
    folder.chmod(0o555)

    output = cli("import", str(folder / "riskkernel.db"))

    folder.chmod(0o755)
    assert "Added: runs 1, ledger rows 3.\nThe runs belong to the key `local`." in output
    assert contents(folder) == before
    assert ("riskkernel.db-wal" in before) == (left_by != "a clean stop")


@pytest.mark.parametrize("version", range(1, 7))
def test_each_schema_version_is_read(cli, data_dir, version):
    tables = [table for table, (since, _) in TABLES.items() if since <= version]
    with closing(DataFile(data_dir / "riskkernel.db", version)) as file:
        for table in tables:
            file.add(table, **({"name": "saved"} if table == "checkpoints" else {}))

    report = json.loads(cli("import", "--json"))

    assert (report["schemaVersion"], report["warnings"]) == (version, [])
    assert sum(report["added"].values()) == len(tables)


def test_tables_loaded_from_csv_hold_only_text_and_read_the_same(cli, data_dir):
    with closing(DataFile(data_dir / "riskkernel.db", types={})) as file:
        file.add("runs", budget_dollars=1.5, budget_loops=7, usage_loops=2)
        file.add("cost_ledger", dollars=7.5e-05)

    assert "warning" not in cli("import")

    (run,) = json.loads(cli("runs", "list", "--json"))
    assert run["budget"] == {"tokens": 0, "dollars": 1.5, "loops": 7, "seconds": 0}
    assert [run["usage"][name] for name in ("dollars", "tokens", "loops")] == [7.5e-05, 15, 2]


def test_riskkernels_own_default_place_is_tried_second(old, cli, tmp_path):
    elsewhere = {"HALTWIRE_DATA_DIR": str(tmp_path / "ledger")}
    assert "Name the file: haltwire import FILE" in cli("import", **elsewhere)
    old.add("runs")
    old.close()
    shutil.copy(old.path, tmp_path / "data")

    assert "Added: runs 1." in cli("import", **elsewhere)


def test_any_other_file_gets_one_line(old, cli, tmp_path, data_dir):
    (tmp_path / "notes.txt").write_text("Not a database, however long it goes on. " * 9)
    (tmp_path / "empty.db").touch()
    DataFile(tmp_path / "newer.db", version=7).close()
    old.add("cost_ledger", 500)
    old.close()
    (tmp_path / "cut.db").write_bytes(old.path.read_bytes()[:-8192])

    for file, cause in (
        ("notes.txt", "file is not a database"),
        ("empty.db", "does not hold RiskKernel's tables"),
        (str(data_dir / "haltwire.db"), "does not hold RiskKernel's tables"),
        ("newer.db", "schema version 7"),
        ("cut.db", "malformed"),
        ("old", "is not a file"),
        ("missing.db", "is not a file"),
    ):
        (line,) = cli("import", file).splitlines()
        assert line.startswith("error: ") and cause in line
    assert "No agent's key is named 'ci'" in cli("import", str(old.path), "--key", "ci")


def test_serve_warns_until_the_file_is_imported(cli, data_dir, spawn):
    with closing(DataFile(data_dir / "riskkernel.db")) as file:
        file.add("runs")
    daemon = spawn(HALTWIRE_DATA_DIR=str(data_dir))
    assert daemon.log.count(f"Run: haltwire import {file.path}") == 1

    cli("import")
    assert daemon.request("/v1/runs/r")["id"] == "r"
    daemon.stop()
    daemon.start()

    assert "haltwire import" not in daemon.log
