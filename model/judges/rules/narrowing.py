"""Whether a record fits the words that narrow a criterion's concept: a route, a degree, an indication."""

import re
from collections.abc import Sequence

from model.chart import Kind
from model.judges.rules.case import Case
from model.judges.rules.own_disease import is_only_cancer
from model.judges.rules.records import Record
from model.judges.rules.timing import Timing
from model.plan.tree import Has, Qualifier
from model.terminology.concept import Route

_LOCAL = (Route.TOPICAL, Route.INHALED)
_SYSTEMIC_WORDS = frozenset({"oral", "intravenous"})
_ANTICANCER = frozenset({"drug:anticancer therapy", "procedure:radiation therapy"})
_DENIED = r"(?<!not )(?<!non )(?<!no )(?<!without )"
_LONGEST_RECENT = 365  # days


def by_route(rule: Has, record: Record, *, wanted: bool) -> Timing:
    if rule.concept.kind != Kind.DRUG or rule.allergy:
        return True, ""
    route = record.route
    if route != Route.SYSTEMIC:
        route = next((each for each in _LOCAL if each in record.concept.tags), route)
    if route in _LOCAL and any(not _SYSTEMIC_WORDS.isdisjoint(each.wordings) for each in rule.qualifiers):
        return (False, f"is {route}") if rule.route in (Route.SYSTEMIC, Route.UNSTATED) else (None, f"is {route}")
    if rule.route == Route.UNSTATED:
        is_meant = route in rule.concept.tags or (route == Route.INHALED and (wanted or rule.concept == record.concept))
        return (
            (None, f"is {route}, and the criterion names no route") if route in _LOCAL and not is_meant else (True, "")
        )
    if route == Route.UNSTATED:
        is_usual = rule.route == Route.SYSTEMIC and (record.concept != rule.concept or not record.from_note)
        return (True, "") if is_usual else (None, "has no route")
    return route == rule.route, f"is {route}"


def qualified(qualifier: Qualifier, rule: Has, record: Record, case: Case) -> Timing:
    is_anticancer = not _ANTICANCER.isdisjoint(record.concept.ancestors)
    if qualifier.indication and is_anticancer and is_only_cancer(qualifier.indication, case):
        return True, ""
    if "recent" in qualifier.wordings and (recent := _recent(rule, record, case)):
        return recent
    # In "severe headache from hypertension" the degree is the headache's.
    words = record.nearest_words if len(qualifier.wordings) > 1 else record.words
    words = " ".join(words.lower().replace("-", " ").split())

    def longest(wordings: Sequence[str]) -> int:
        said = (w for w in wordings if w in words and re.search(rf"{_DENIED}\b{re.escape(w)}\b", words))
        return max(map(len, said), default=0)

    confirmed, denied = longest(qualifier.wordings), longest(qualifier.contraries)
    if confirmed > denied:
        return True, ""
    return (False, f"is not {qualifier.text}") if denied else (None, f"does not show “{qualifier.text}”")


def _recent(rule: Has, record: Record, case: Case) -> Timing | None:
    """A window says what "recent" means. Without one, only the last weeks and the distant past are plain."""
    if rule.window:
        return True, ""
    if not record.last or not ("event" in record.concept.tags or record.concept.kind == Kind.PROCEDURE):
        return None
    if not case.calendar.expired(record.last.earliest, case.policy.procedure_days):
        return True, ""
    return (False, "is not recent") if case.calendar.expired(record.last.latest, _LONGEST_RECENT) else None
