"""Brings a database to this release's schema with Alembic."""

from pathlib import Path

from sqlalchemy import Connection, inspect, text

from model.errors import TrialsieveError

MIGRATIONS = Path(__file__).with_name("migrations")


def is_current(connection: Connection) -> bool:
    """Revisions are numbered like their files, which saves every command the import of Alembic."""
    if not inspect(connection).has_table("alembic_version"):
        return False
    known = sorted(path.name.partition("_")[0] for path in MIGRATIONS.glob("versions/[0-9]*.py"))
    revision = connection.scalar(text("SELECT version_num FROM alembic_version"))
    if revision not in known:
        raise TrialsieveError(f"The store is at revision {revision}, from a newer release. Upgrade Trialsieve.")
    return revision == known[-1]


def upgrade(connection: Connection) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, "head")
