import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from memroute import StoreError
from memroute.store import schema
from memroute.store.database import Database, set_head


def test_the_migrations_build_the_schema_that_the_code_uses(tmp_path):
    with Database(tmp_path / "db").read() as connection:
        context = MigrationContext.configure(connection)
        assert compare_metadata(context, schema.metadata) == []
        assert context.get_current_revision() == schema.SCHEMA_VERSION


def test_a_failed_write_leaves_nothing(tmp_path):
    database = Database(tmp_path / "db")
    with pytest.raises(ZeroDivisionError), database.write() as connection:
        set_head(connection, revision=5)
        raise ZeroDivisionError
    assert database.head().revision == 0


def test_a_newer_or_damaged_database_is_explained(tmp_path):
    with Database(tmp_path / "db").write() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(StoreError, match="newer memroute"):
        Database(tmp_path / "db")
    (tmp_path / "junk").write_text("not a database" * 100)
    with pytest.raises(StoreError, match="not a database"):
        Database(tmp_path / "junk")
