"""One JSON object a pair."""

from datetime import date
from typing import Any, TextIO

import orjson

from agent.reports.report import Report
from model.dates import When
from model.screening import Evidence, Judgment, Screening


def write_jsonl(report: Report, file: TextIO) -> None:
    for study in report.studies:
        for result in report.results(study):
            added = {"study_version": result.study_version, "matching_score": result.matching_score}
            file.write(orjson.dumps(as_json(result.screening) | added).decode() + "\n")


def as_json(screening: Screening) -> dict[str, Any]:
    return {
        "patient": screening.patient,
        "study": screening.study,
        "outcome": screening.outcome.value,
        "score": screening.score,
        "summary": screening.summary,
        "reasons": list(screening.reasons),
        "eligible_on": _day(screening.eligible_on),
        "blocker": blocker(screening) or None,
        "population": {"shown": list(screening.shown), "lacking": list(screening.lacking)},
        "arms": [
            {"name": arm.name, "open": arm.is_open, "fits": arm.fits, "lacking": list(arm.lacking)}
            for arm in screening.arms
        ],
        "gaps": [{"part": g.part.value, "reason": g.reason, "resource": g.resource or None} for g in screening.gaps],
        "criteria": [_criterion(judgment) for judgment in screening.criteria],
        "as_of": _day(screening.as_of),
        "produced_by": screening.produced_by,
    }


def blocker(screening: Screening) -> str:
    """The criterion that rules the patient out for longest."""
    against = [judgment for judgment in screening.criteria if judgment.rules_out]
    return max(against, key=lambda judgment: judgment.clears_on or date.max).text if against else ""


def _criterion(judgment: Judgment) -> dict[str, Any]:
    compose, phrase = judgment.compose, judgment.phrase
    return {
        "section": judgment.section.value,
        "text": judgment.text,
        "verdict": judgment.verdict.value,
        "basis": judgment.basis.value,
        "explanation": judgment.explanation,
        "evidence": [_evidence(evidence) for evidence in judgment.evidence],
        "for_person": judgment.for_person,
        "verify": judgment.verify,
        "arms": list(judgment.arms),
        "aside": judgment.is_aside,
        "clears_on": _day(judgment.clears_on),
        "signals": {
            "compose": compose and {"met": compose.met, "not_met": compose.not_met, "unknown": compose.unknown},
            "phrase": phrase and phrase.similarity,
        },
    }


def _evidence(evidence: Evidence) -> dict[str, Any]:
    extras = {"label": evidence.label, "quote": evidence.quote, "start": evidence.start, "flag": evidence.flag}
    given = {name: value for name, value in extras.items() if value not in ("", None)}
    return {"resource": evidence.resource, "date": _day(evidence.when), **given}


def _day(day: date | When | None) -> str | None:
    return str(day) if day else None
