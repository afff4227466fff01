"""A letter that asks the treating clinician whether a patient may be approached. Staff print or copy it."""

from collections.abc import Iterator
from datetime import date

from agent.reports.report import standing
from agent.store.tables.recruitment import RecruitmentRow
from agent.store.tables.staff import AccountRow
from agent.store.tables.studies import StudyRow
from agent.web.rendering import day_in_words
from model.chart import Chart
from model.screening import Basis, Judgment, Screening
from model.study import Section


def write_letter(
    study: StudyRow, recruitment: RecruitmentRow, chart: Chart, screening: Screening, sender: AccountRow, today: date
) -> str:
    """Plain text, to paste into the EHR's own messages. It quotes no note."""
    patient, care = chart.patient, chart.care
    booking, name = care.next_booking(today), patient.name or "this patient"
    known_by = (
        name,
        f"born {day_in_words(patient.born)}" if patient.born else "",
        patient.mrn and f"MRN {patient.mrn}",
    )
    when = f" from {day_in_words(screening.eligible_on)}" if screening.eligible_on else ""
    where = f" ({booking.place})" if booking and booking.place else ""
    paragraphs = (
        day_in_words(today),
        f"Dear {care.clinician or care.general_practitioner or 'colleague'},",
        f"Re: {', '.join(filter(None, known_by))}",
        f"We are considering your patient for the study “{study.title or study.id}” ({study.id}){when}.",
        recruitment.summary,
        *_criteria(screening),
        f"This comes from a review of the chart as of {day_in_words(screening.as_of)}, and does not establish "
        f"eligibility. Would you agree to our approaching {name} about the study?"
        + (f" The next appointment is on {day_in_words(booking.day)}{where}." if booking else ""),
        "\n".join(filter(None, ("Yours sincerely,", recruitment.contact or sender.email or sender.name))),
    )
    return "\n\n".join(filter(None, paragraphs))


def _criteria(screening: Screening) -> Iterator[str]:
    groups: dict[str, list[Judgment]] = {"for": [], "against": [], "open": []}
    for judgment in screening.criteria:
        if not (judgment.is_aside or (standing(judgment) == "for" and judgment.section == Section.EXCLUSION)):
            groups[standing(judgment)].append(judgment)
    headings = {
        "for": "Inclusion criteria that appear met:",
        "against": "What stands in the way:",
        "open": "Still to confirm:",
    }
    for kind, judgments in groups.items():
        if judgments:
            yield "\n".join((headings[kind], *map(_item, judgments)))


def _item(judgment: Judgment) -> str:
    lead = "Exclusion: " if judgment.section == Section.EXCLUSION else ""
    dated = [each.when for each in judgment.evidence if each.when and judgment.basis == Basis.RECORD]
    return f"- {lead}{' '.join(judgment.text.split())}{f' (record of {day_in_words(max(dated))})' if dated else ''}"
