"""A Bulk Data export as a source of charts, for a screen that runs in one process."""

import hashlib
import logging
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Self

from pydantic import ValidationError

from fhir_adapters.files import FileSource
from fhir_adapters.resources.references import Json
from fhir_adapters.resources.types import PARTS
from fhir_adapters.server.errors import RequestRefused, RetryLater, ServerUnavailable
from fhir_adapters.server.export import (
    Export,
    ExportFile,
    ExportLost,
    download_file,
    export_gaps,
    finish_export,
    poll_export,
    start_export,
)
from fhir_adapters.server.source import ServerSource, unless_nobody_is_sent
from fhir_adapters.sighting import Fetched, Recall, recall_nothing
from model.chart import Chart, Gap, Part
from model.errors import TrialsieveError

logger = logging.getLogger(__name__)

_RESUMED_WITHIN_SECONDS = 2 * 24 * 3600  # since it was last polled; an older export's data is too stale to screen
_DOWNLOADS = 3  # tries at a file that breaks off


@dataclass(frozen=True)
class _Download:
    export: Export
    files: FileSource | None  # None if the export is empty
    gaps: tuple[Gap, ...]


class ExportSource:
    """Exports when first asked for something. With a `state_folder`, a later run takes up an unfinished export."""

    def __init__(self, server: ServerSource, *, state_folder: Path | None = None) -> None:
        self.server, self.name = server, server.name
        key = hashlib.sha256(repr((server.name, server.settings.group, server.types)).encode()).hexdigest()[:16]
        self._state = state_folder / f"{key}.json" if state_folder else None
        self._open = ExitStack()
        self._open.enter_context(server)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        """Notes may link into the export, so it goes only now. After a failure it stays for the next run."""
        with self._open:
            if (download := self.__dict__.pop("_download", None)) and not (failure and self._state):
                self._finish(download.export)

    def patient_ids(self) -> list[str]:
        return self._download.files.patient_ids() if self._download.files else []

    def charts(self, ids: Iterable[str]) -> Iterator[Chart]:
        return (each.chart for each in self.fetch_all(ids))

    def fetch_all(self, ids: Iterable[str], recall: Recall = recall_nothing) -> Iterator[Fetched]:
        """Someone who is not in the export is read by search."""
        records = ((each, *self._records(each)) for each in ids)
        export, files = self._download.export, self._download.files
        self.server.learn_links(files.links if files else ())
        complete = partial(self.server.complete, types=export.types, open_hosts=export.open_hosts)
        jobs = (partial(complete, each, found, gaps=gaps, known=recall(each)) for each, found, gaps in records)
        return unless_nobody_is_sent(self.server.side_by_side(jobs))

    def _records(self, patient_id: str) -> tuple[list[Json], list[Gap]]:
        resources, gaps = self._download.files.records(patient_id) if self._download.files else ([], [])
        return resources, [*gaps, *self._download.gaps]

    @cached_property
    def _download(self) -> _Download:
        export = self._resumed() or self._awaited(start_export(self.server))
        gaps = list(export_gaps(self.server.client, export))
        with tempfile.TemporaryDirectory(prefix="trialsieve-export-") as folder:
            for number, file in enumerate(export.files):
                kind = file.type if file.type in PARTS else "other"
                try:
                    self._save(export, file, Path(folder, f"{kind}.{number}.ndjson"))
                except RequestRefused as refused:
                    if kind in ("Patient", "Consent"):  # nobody can be screened safely without these
                        self._finish(export)
                        raise
                    reason = f"{kind} not read: an exported file was refused ({refused.reply.problem})"
                    gaps.append(Gap(PARTS.get(kind, Part.ANY), reason))
            files = self._open.enter_context(FileSource(folder, self.server.privacy)) if export.files else None
            if files:
                files.patient_ids()  # reads them all, so that the folder can go
        return _Download(export, files, tuple(gaps))

    def _resumed(self) -> Export | None:
        if not self._state or not self._state.exists():
            return None
        with suppress(ValidationError, ExportLost):
            export = Export.model_validate_json(self._state.read_bytes())
            if time.time() - self._state.stat().st_mtime < _RESUMED_WITHIN_SECONDS:
                logger.warning("Taking up the export that an earlier screen started")
                return self._awaited(export)
            self._finish(export)
        return None

    def _awaited(self, export: Export) -> Export:
        while not export.ready:
            if self._state:
                self._state.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                self._state.write_text(export.model_dump_json(), encoding="utf-8")
            logger.info("Waiting %.0f seconds for the export", export.wait_seconds)
            time.sleep(export.wait_seconds)
            try:
                export = poll_export(self.server.client, export)
            except RetryLater as later:
                export = export.model_copy(update={"wait_seconds": later.seconds})
            except ExportLost:
                self._finish(export)
                raise
        return export

    def _save(self, export: Export, file: ExportFile, path: Path) -> None:
        for attempt in range(1, _DOWNLOADS + 1):
            pieces = download_file(self.server.client, export, file)
            try:
                with path.open("wb") as saved:
                    saved.writelines(pieces)
                return
            except ServerUnavailable:
                if attempt == _DOWNLOADS:
                    raise

    def _finish(self, export: Export) -> None:
        try:
            finish_export(self.server.client, export)
        except TrialsieveError as error:
            logger.warning("The export could not be deleted from the server. %s", error)
        if self._state:
            self._state.unlink(missing_ok=True)
