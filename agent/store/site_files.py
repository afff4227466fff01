"""Carries the site's vocabulary and checkpoint, through the store, to workers that share no disk."""

import hashlib
import os
import zlib
from pathlib import Path
from tempfile import NamedTemporaryFile

from sqlalchemy import delete, select

from agent.store.database import Store
from agent.store.tables.shared import SiteFileRow

_SHARED = ""  # the name of a row that marks a folder as shared, so that emptying it reaches the workers too


def share_folder(store: Store, folder: Path) -> None:
    """Makes the files directly in `folder` the site's copy of the folder of that name."""
    with store.writing() as session:
        session.execute(delete(SiteFileRow).filter_by(folder=folder.name))
        session.add(SiteFileRow(folder=folder.name, name=_SHARED, digest="", content=b""))
        for path in _files(folder):
            content = zlib.compress(path.read_bytes(), level=1)
            session.add(SiteFileRow(folder=folder.name, name=path.name, digest=_digest(path), content=content))


def shared_digests(store: Store) -> dict[tuple[str, str], str]:
    """By folder and file name. It is cheap, and differs whenever there is something new to mirror."""
    with store.reading() as session:
        return {(row.folder, row.name): row.digest for row in session.scalars(select(SiteFileRow))}


def mirror_folders(store: Store, home: Path) -> None:
    """Makes each shared folder under `home` equal to the site's copy."""
    with store.reading() as session:
        rows = {(row.folder, row.name): row for row in session.scalars(select(SiteFileRow))}
        for (folder, name), row in sorted(rows.items()):
            path = home / folder / name
            if name == _SHARED:
                path.mkdir(mode=0o700, parents=True, exist_ok=True)
                for withdrawn in [file for file in _files(path) if (folder, file.name) not in rows]:
                    withdrawn.unlink(missing_ok=True)
            elif not path.exists() or _digest(path) != row.digest:
                with NamedTemporaryFile(dir=home, delete=False) as partial:  # another process may be reading
                    partial.write(zlib.decompress(row.content))
                Path(partial.name).replace(path)


def _files(folder: Path) -> list[Path]:
    return [path for path in folder.glob("*") if path.is_file()]


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def check_room(store: Store) -> None:
    """Raises if the store cannot take a megabyte more. Nothing is left of the trial."""
    trial = SiteFileRow(folder="", name=os.urandom(8).hex(), digest="", content=os.urandom(2**20))
    with store.writing() as session:
        session.add(trial)
        session.flush()
        session.delete(trial)
