"""One study, and screenings of its patients."""

from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, date, datetime

from fhir_adapters.settings import ServerSettings
from fhir_adapters.writeback.publisher import open_publisher
from fhir_adapters.writeback.settings import WriteSettings
from fhir_adapters.writeback.subjects import News
from model.dates import When
from model.screening import Basis, Evidence, Judgment, Outcome, Screening, Verdict
from model.study import Section, Study

STUDY = Study("gout", "Gout flares", conditions=("Gout",))
QUOTE = "Podagra again."
HAS_GOUT = Judgment(
    Section.INCLUSION,
    "Gout",
    Verdict.MET,
    Basis.RECORD,
    "Gout is recorded",
    (Evidence("Condition/c1", When.year(2020)), Evidence("DocumentReference/n1", quote=QUOTE, start=0)),
)
CANDIDATE = Screening("p1", "gout", date(2025, 8, 1), Outcome.CANDIDATE, 0.8, (HAS_GOUT,), summary="Has gout")
ON_DIALYSIS = Judgment(Section.EXCLUSION, "Dialysis", Verdict.MET, Basis.RECORD, "Dialysis is recorded")
EXCLUDED = replace(CANDIDATE, outcome=Outcome.EXCLUDED, criteria=(HAS_GOUT, ON_DIALYSIS), summary="On dialysis")
SUPPRESSED = replace(CANDIDATE, outcome=Outcome.SUPPRESSED, summary="Opted out")


@contextmanager
def publisher_to(server, *, source=None, ehr=None, **write):
    """A new one each time, as after a restart with an empty home folder."""
    settings = WriteSettings(backoff_seconds=0.001, **write)
    with open_publisher(server.url, settings, ehr or ServerSettings(), source=source or server.url) as publisher:
        yield publisher


def publish(server, screening, *, study=STUDY, decision=None, anew=False, undecided=False, **options):
    with publisher_to(server, **options) as publisher:
        news = News(
            screening=screening, decision=decision, decided_at=datetime.now(UTC), anew=anew, undecided=undecided
        )
        reference = publisher.publish_subject(study, news).reference
        publisher.publish_list(study)
    return reference


def changed_on(publisher):
    standings = {id: subject.standing for id, subject in publisher.subjects(STUDY).items()}
    return {id: standing.status for id, standing in standings.items() if standing.changed_on_server}


def everything(server):
    return [each for kind in ("ResearchStudy", "ResearchSubject", "List", "Patient") for each in server.all(kind)]


def only(server, kind="ResearchSubject"):
    (resource,) = server.all(kind)
    return resource
