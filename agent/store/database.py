"""Opens the store, and hands out its transactions."""

import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine, event, make_url
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError, DatabaseError, InterfaceError, OperationalError
from sqlalchemy.orm import Session

from agent.settings import Settings
from agent.store import schema
from agent.store.base import Base
from model.errors import InputError, TrialsieveError

_DISK_FULL = ("SQLITE_FULL", "53100")  # SQLite's code, and PostgreSQL's
_PAUSE_SECONDS = 2


class StoreUnavailableError(TrialsieveError):
    """The database is down, busy or full. Nothing was written, and the same work can be tried again."""


class StoreFullError(StoreUnavailableError):
    """It will not pass by itself, as a restart does."""


class _Sessions:
    """How many are open in this process, on any store."""

    def __init__(self) -> None:
        self.open, self.changed = 0, threading.Condition()

    def add(self, number: int) -> None:
        with self.changed:
            self.open += number
            self.changed.notify_all()


_sessions = _Sessions()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_sessions.__init__)  # type: ignore[misc]


class Store:
    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self._writer = engine.execution_options(writes=True)

    @contextmanager
    def reading(self) -> Iterator[Session]:
        with self._explained(), Session(self.engine) as session:
            yield session

    @contextmanager
    def writing(self) -> Iterator[Session]:
        """One transaction, committed unless the block raises. On SQLite, other writers wait for it."""
        with self._explained(), Session(self._writer, expire_on_commit=False) as session, session.begin():
            yield session

    def empty_journal(self) -> None:
        """SQLite's write-ahead log would otherwise keep copies of deleted rows."""
        if self.engine.dialect.name == "sqlite":
            with closing(self.engine.raw_connection()) as connection:
                connection.cursor().execute("PRAGMA wal_checkpoint(TRUNCATE)")

    @contextmanager
    def disconnected(self) -> Iterator[bool]:
        """No connection survives a fork, so forks are made in here. False if another thread would not let go."""
        with _sessions.changed:
            if is_idle := _sessions.changed.wait_for(lambda: not _sessions.open, _PAUSE_SECONDS):
                self.engine.dispose()
            yield is_idle

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        _sessions.add(1)
        try:
            yield
        except (DatabaseError, InterfaceError) as error:
            if type(error) not in (OperationalError, InterfaceError, DatabaseError):  # the last is a damaged file
                raise
            code = getattr(error.orig, "sqlite_errorname", None) or getattr(error.orig, "sqlstate", None)
            if code in _DISK_FULL:
                raise StoreFullError(
                    "The store's disk is full. Nothing is lost: make room, and the next run takes up the work."
                ) from None
            cause = str(error.orig).partition("\n")[0]  # later lines can quote a row
            raise StoreUnavailableError(
                f"Cannot use the store: {cause}. Check that the database is up, and the setting store.url."
            ) from None
        finally:
            _sessions.add(-1)


def open_store(settings: Settings, *, migrate: bool = False) -> Store:
    """SQLite is brought up to date by itself. A shared database waits for `trialsieve migrate`."""
    url = _url(settings)
    on_sqlite = url.get_backend_name() == "sqlite"
    store = Store(_sqlite_engine(url) if on_sqlite else _postgresql_engine(url))
    with store.reading() as session:
        current = schema.is_current(session.connection())
    if not current:
        if not (on_sqlite or migrate):
            raise TrialsieveError("The store is not set up for this release. Run `trialsieve migrate`.")
        with store.writing() as session:
            schema.upgrade(session.connection())
    return store


def insert(session: Session, table: type[Base]) -> postgresql.Insert | sqlite.Insert:
    """An INSERT that takes ON CONFLICT, which each dialect has its own class for."""
    return (sqlite if session.get_bind().dialect.name == "sqlite" else postgresql).insert(table)


def _url(settings: Settings) -> URL:
    if settings.store.url is None:
        return URL.create("sqlite", database=str(settings.home / "store.sqlite"))
    try:
        url = make_url(settings.store.url.get_secret_value())
    except (ArgumentError, ValueError):
        url = None
    if url and url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url and url.get_backend_name() == "sqlite" and url.database:
        return url
    raise InputError("The setting store.url must look like postgresql://user:password@host/name or sqlite:///file.")


def _postgresql_engine(url: URL) -> Engine:
    return create_engine(url, hide_parameters=True, pool_pre_ping=True, connect_args={"connect_timeout": 10})


def _sqlite_engine(url: URL) -> Engine:
    path = Path(str(url.database))
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.touch(mode=0o600)  # SQLite gives its journal the same mode
    except OSError as error:
        raise InputError(f"Cannot keep the store in {path}: {error.strerror}. Set TRIALSIEVE_HOME.") from None
    engine = create_engine(url, hide_parameters=True, connect_args={"timeout": 60, "isolation_level": None})

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: Any) -> None:
        for pragma in ("journal_mode = WAL", "synchronous = NORMAL", "foreign_keys = ON", "secure_delete = ON"):
            connection.execute(f"PRAGMA {pragma}")

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        # A reader that turns writer fails at once if another wrote meanwhile, so writers take the lock first.
        connection.exec_driver_sql("BEGIN IMMEDIATE" if connection.get_execution_options().get("writes") else "BEGIN")

    return engine
