"""What a one-off screen has to change on the write server. With no outbox, it compares results with subjects."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from agent.runs.jobs import batches
from agent.runs.members import members_in_order
from agent.runs.results import results_of
from agent.runs.review import reason_to_hold
from agent.runs.site import Run, Site
from agent.store.cohorts import source_name
from agent.store.links import merged_ids_around
from agent.store.refusals import standing_now
from agent.store.tables.studies import StudyRow
from fhir_adapters.writeback.subjects import News, Published

_BATCH = 500


@dataclass(frozen=True, slots=True, repr=False)
class Differences:
    """Each is by the id that its subject is made for."""

    withdrawn: list[str]  # those who have refused, and the second subjects of people whose records were merged
    news: dict[str, News]
    held: str = ""  # why there is no news


def differences(site: Site, run: Run, study_id: str, subjects: Mapping[str, Published]) -> Differences:
    news, seconds = _compare(site, run, study_id, subjects)
    # Whoever has refused by now comes off the List, whether or not this screen read them.
    listed = {id for id, subject in subjects.items() if subject.listed}
    refused = _refused(site, run, {*news, *listed})
    news = {id: each for id, each in news.items() if id not in refused | seconds}
    vanished = sum(id in listed and not each.screening.outcome.listed for id, each in news.items())
    held = _why_held(site, run, study_id, vanished=vanished, listed=len(listed))
    return Differences(sorted((refused | seconds) & subjects.keys()), {} if held else news, held)


def _compare(
    site: Site, run: Run, study_id: str, subjects: Mapping[str, Published]
) -> tuple[dict[str, News], set[str]]:
    """A person whose records were merged keeps one subject, and a status that someone set."""
    due, seconds = {}, set()
    with site.store.reading() as session:
        keys = members_in_order(session, run)
    for batch in batches(keys, _BATCH):
        screenings = [screening for [screening] in results_of(site, run, batch, study_id=study_id)]
        with site.store.reading() as session:
            merged = merged_ids_around(session, run.source, [each.patient for each in screenings])
        for screening in screenings:
            ids = merged.get(screening.patient, [screening.patient])
            own = [id for id in ids if id in subjects]
            own.sort(key=lambda id: (subjects[id].standing.is_machines, not subjects[id].listed))
            news = News(screening=replace(screening, patient=ids[0]), quotes=site.settings.write.quotes)
            if news.changes_reasons(subjects[own[0]].resource) if own else news.makes_subject:
                due[own[0] if own else ids[0]] = news
            seconds.update(own[1:])
    return due, seconds


def _refused(site: Site, run: Run, ids: set[str]) -> set[str]:
    privacy = site.privacy(site.today())
    refused = {id for id in ids if privacy.lists([id])}
    with site.store.reading() as session:
        for batch in batches(list(ids), _BATCH):
            refused.update(standing_now(session, run.source, set(batch)))
    return refused


def _why_held(site: Site, run: Run, study_id: str, *, vanished: int, listed: int) -> str:
    request = run.request
    assert request
    with site.store.reading() as session:
        standing = session.get(StudyRow, study_id)
    if standing and standing.held and source_name(request.write_to) == site.settings.write.url.rstrip("/"):
        return f"Its standing study is held: {standing.held} If that is right, run `trialsieve release {study_id}`."
    if not request.release and (reason := reason_to_hold(vanished, listed, site.settings.runs)):
        return f"{reason} If that is right, screen again with --release."
    return ""
