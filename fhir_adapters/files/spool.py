"""Resources grouped by key on disk, so that an export of any size is read in little memory."""

import sqlite3
from collections.abc import Iterable, Iterator

from model.errors import TrialsieveError


class Spool:
    """SQLite keeps a nameless database in a private file that it unlinks at once, so not even a kill leaves it."""

    def __init__(self) -> None:
        self._database = sqlite3.connect("", check_same_thread=False)
        self._database.executescript(
            "PRAGMA page_size = 32768; PRAGMA journal_mode = OFF; PRAGMA cache_size = -32768;"
            "CREATE TABLE resources (key TEXT, kind TEXT, body BLOB)"
        )

    def fill(self, rows: Iterable[tuple[str, str, bytes]]) -> None:
        try:
            with self._database:
                self._database.executemany("INSERT INTO resources VALUES (?, ?, ?)", rows)
                self._database.execute("CREATE INDEX by_key ON resources (key)")
        except sqlite3.OperationalError as error:
            raise TrialsieveError(
                f"Cannot sort the export in the temporary folder ({error}). "
                "Set TMPDIR to a folder with room for the unpacked files."
            ) from None

    def __getitem__(self, key: str) -> list[bytes]:
        return [body for (body,) in self._database.execute("SELECT body FROM resources WHERE key = ?", (key,))]

    def of_kind(self, kind: str) -> Iterator[bytes]:
        return (body for (body,) in self._database.execute("SELECT body FROM resources WHERE kind = ?", (kind,)))

    def close(self) -> None:
        self._database.close()
