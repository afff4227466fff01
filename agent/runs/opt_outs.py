"""The site's research opt-out list: read afresh for each run, and checked for entries that withhold nobody."""

from collections.abc import Sequence
from datetime import date

from sqlalchemy import select

from agent.files.opt_out_list import Entry, read_opt_out_list
from agent.store.blobs import digest
from agent.store.database import Store
from agent.store.tables.people import RefusalRow
from fhir_adapters.privacy import OptOutsUnreadable, PrivacySettings, comparable
from fhir_adapters.sighting import Shown
from model.errors import InputError

_PLACES_SHOWN = 10


def load_privacy(settings: PrivacySettings, as_of: date | None = None) -> PrivacySettings:
    """The settings to open a source with. Raises OptOutsUnreadable, after which nothing new may be published."""
    return settings.for_run(
        listed=[each for entry in read_entries(settings) for each in entry.identifiers], as_of=as_of
    )


def read_entries(settings: PrivacySettings) -> list[Entry]:
    try:
        return read_opt_out_list(settings.opt_out_list) if settings.opt_out_list else []
    except InputError as error:
        raise OptOutsUnreadable(f"The opt-out list cannot be read, so nobody was screened. {error}") from None


def unmatched_entries(store: Store, entries: Sequence[Entry]) -> list[Entry]:
    """Those for which no run or screen has withheld anyone."""
    with store.reading() as session:
        matched = set(session.scalars(select(RefusalRow.record_digest).filter_by(kind=Shown.LIST)))
    named = (entry for entry in entries if entry.identifiers)
    return [entry for entry in named if matched.isdisjoint(digest(comparable(each)) for each in entry.identifiers)]


def list_warnings(store: Store, settings: PrivacySettings) -> list[str]:
    """For the end of a run or a screen. They name lines, and no patient."""
    try:
        entries = read_entries(settings)
    except OptOutsUnreadable:
        return []  # whichever step needs the list has failed with this message
    return describe_misses(entries, unmatched_entries(store, entries), among="whose chart has been read")


def describe_misses(entries: Sequence[Entry], unmatched: Sequence[Entry], *, among: str) -> list[str]:
    passed_over = [entry for entry in entries if not entry.identifiers]
    lines = []
    if unmatched:
        lines.append(
            f"{len(unmatched):,} of the opt-out list's {len(entries) - len(passed_over):,} entries matched nobody "
            f"{among}: {_places(unmatched)}. Check that each is typed as the EHR has it."
        )
    if passed_over:
        lines.append(f"The opt-out list has text that was taken for a title or a note: {_places(passed_over)}.")
    return lines


def _places(entries: Sequence[Entry]) -> str:
    more = len(entries) - _PLACES_SHOWN
    return ", ".join(entry.place for entry in entries[:_PLACES_SHOWN]) + (f" and {more:,} more" if more > 0 else "")
