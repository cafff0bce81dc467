import shutil

import pytest

from haltwire.kernel.errors import SetupError
from haltwire.store.connection import StoreDown
from haltwire.store.migrate import MIGRATIONS, migrate
from tests.support.books import connect


@pytest.fixture
def later_release(tmp_path):
    return shutil.copytree(MIGRATIONS, tmp_path / "migrations")


def test_a_later_release_migrates_once_and_this_one_then_refuses(ledger, later_release):
    (later_release / "9999_more.sql").write_text(
        "CREATE TABLE more (id TEXT);\nINSERT INTO more VALUES ('once');\n"
    )
    with connect(ledger) as db:
        migrate(db, later_release)
        migrate(db, later_release)
        assert db.execute("SELECT id FROM more") == [("once",)]

    with pytest.raises(SetupError, match="Upgrade haltwire"):
        connect(ledger)


def test_a_migration_that_fails_leaves_nothing_behind(ledger, later_release):
    (later_release / "9999_bad.sql").write_text("CREATE TABLE more (id TEXT);\nNONSENSE;\n")

    with connect(ledger) as db, pytest.raises(StoreDown):
        migrate(db, later_release)

    with connect(ledger) as db:
        assert not db.has_table("more")


def test_a_file_that_is_no_database_is_named_and_left_alone(data_dir):
    (data_dir / "haltwire.db").write_text("My notes. " * 100)

    with pytest.raises(StoreDown, match=r"haltwire\.db: file is not a database"):
        connect({"HALTWIRE_DATA_DIR": str(data_dir)})

    assert (data_dir / "haltwire.db").read_text() == "My notes. " * 100
