"""Consent: whether the patient has refused research."""

from collections.abc import Collection, Iterator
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
    # A refusal that names no purpose covers research, unless it is about treatment or an advance directive.
    general = not consent.scope.terms & {"treatment", "adr"}
    refused = bool(consent.policy_rule.terms & _OPT_OUT_POLICIES)
    return any(any(_refusals(consent.provision, day, applies=general, refused=refused)) for day in days)


def _refusals(provision: _Provision, day: date, *, applies: bool, refused: bool) -> Iterator[bool]:
    """A nested provision is an exception to its parent. Only a permission that names research lifts a refusal."""
    if not provision.holds_on(day):
        return
    applies = provision.names_research if provision.purpose else applies
    lifted = any(_permits_research(each) and each.holds_on(day) for each in provision.provision)
    denies = provision.type == "deny" or (refused and not _permits_research(provision))
    # Under an opt-out policy, permitting another purpose (treatment, say) leaves research refused.
    yield denies and not lifted and (applies or (refused and provision.type == "permit"))
    for nested in provision.provision:
        yield from _refusals(nested, day, applies=applies, refused=False)


def _permits_research(provision: _Provision) -> bool:
    return provision.type == "permit" and provision.names_research
