"""Consent: whether the patient has refused research."""

from collections.abc import Collection
from datetime import date

from fhir_adapters.resources.elements import Coding, Concept, Element, Period, parse
from fhir_adapters.resources.references import Json
from fhir_adapters.resources.times import read_date

_RESEARCH_PURPOSES = {"HRESCH", "CLINTRCH", "CLINTRCHNPC", "CLINTRCHPC", "BIORCH", "DSRCH", "POARCH", "TRANSRCH"}
_OPT_OUT_POLICIES = {"optout", "optoute"}


class _Provision(Element, frozen=True):
    type: str = ""
    period: Period = Period()
    purpose: tuple[Coding, ...] = ()
    actor: tuple[Element, ...] = ()
    provision: tuple["_Provision", ...] = ()

    @property
    def names_research(self) -> bool:
        return any(each.code.upper() in _RESEARCH_PURPOSES for each in self.purpose)

    def holds_on(self, day: date) -> bool:
        start, end = read_date(self.period.start), read_date(self.period.end)
        return (start is None or start.earliest <= day) and (end is None or day <= end.latest)


class _Consent(Element, frozen=True):
    status: str = ""
    scope: Concept = Concept()
    policy_rule: Concept = Concept()
    provision: _Provision = _Provision()


def refuses_research(resource: Json, days: Collection[date]) -> bool:
    """Whether a refusal is in force on any of these days. "active" means in force, not that anything is permitted."""
    consent = parse(resource, _Consent)
    if consent.status.lower() not in ("active", ""):
        return False
    scope = consent.scope.terms
    # One that names no purpose covers research, unless it is about treatment or an advance directive.
    covers = not scope & {"treatment", "adr"}
    by_policy = bool(consent.policy_rule.terms & _OPT_OUT_POLICIES)
    return any(
        _refuses(consent.provision, day, covers=covers, on_research="research" in scope, by_policy=by_policy)
        for day in days
    )


def _refuses(provision: _Provision, day: date, *, covers: bool, on_research: bool, by_policy: bool = False) -> bool:
    """A nested provision is an exception to its parent. Only a permission that names research lifts a refusal."""
    if not provision.holds_on(day):
        return False
    # Barring one named person from the chart is no refusal of research.
    covered = provision.names_research if provision.purpose else covers and (on_research or not provision.actor)
    if provision.type == "permit":  # under an opt-out policy, permitting treatment leaves research refused
        denies = by_policy and covers and not provision.names_research
    else:
        denies = covered and (by_policy or provision.type == "deny")
    if denies and not any(_permits_research(each) and each.holds_on(day) for each in provision.provision):
        return True
    return any(_refuses(each, day, covers=covered, on_research=on_research) for each in provision.provision)


def _permits_research(provision: _Provision) -> bool:
    return provision.type == "permit" and provision.names_research
