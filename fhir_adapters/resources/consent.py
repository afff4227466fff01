"""Consent: whether the patient has refused research."""

import re
from collections.abc import Collection, Iterable
from datetime import date

from fhir_adapters.resources.elements import Coding, Concept, Element, Period, Reference, parse
from fhir_adapters.resources.problems import Unreadable
from fhir_adapters.resources.references import Json
from fhir_adapters.resources.times import read_date

# HL7's codes (HRESCH, CLINTRCH, BIORCH and the like), and the words in which sites write their own.
_RESEARCH = re.compile(r"research|recruit|\btrials?\b|^(hresch|rsdid|rsreid|[a-z]*[^a]rch(n?pc)?)$")
_SPECIAL_RESEARCH = {"biorch", "dsrch", "poarch", "transrch", "preclintrch"}  # to permit one is not to permit trials
_ANY_PURPOSE = "purposeofuse"
_OPT_OUT = re.compile(r"opt(ed)?[\W_]*out|^emrgonly$|do not contact|declin|refus")
_PEOPLE = ("Practitioner", "PractitionerRole", "RelatedPerson", "Person")
_RECIPIENT_ROLES = {"ircp", "prcp", "trc"}
_PARTY_ROLES = {"cst", "custodian", "aut", "inf", "pat", "consenter", "grantor", "guard", "powatt", "conswit", "wit"}


class _Actor(Element, frozen=True):
    role: Concept = Concept()
    reference: Reference = Reference()

    @property
    def names_research(self) -> bool:
        return _is_research([self.reference.display.lower(), *self.role.terms])

    @property
    def is_recipient(self) -> bool:
        """Someone who is barred or let in. The custodian, or a party who signs, narrows nothing."""
        is_person = not set(_PEOPLE).isdisjoint(self.reference.reference.split("/"))
        return bool(self.role.terms & _RECIPIENT_ROLES) or (is_person and not self.role.terms & _PARTY_ROLES)


class _Provision(Element, frozen=True):
    type: str = ""
    period: Period = Period()
    purpose: tuple[Coding, ...] = ()
    code: tuple[Concept, ...] = ()
    actor: tuple[_Actor, ...] = ()
    data: tuple[Element, ...] = ()
    provision: tuple["_Provision", ...] = ()

    @property
    def kind(self) -> str:
        return self.type.strip().lower()

    @property
    def purposes(self) -> set[str]:
        return Concept(self.purpose).terms

    @property
    def names_research(self) -> bool:
        terms = self.purposes.union(*(each.terms for each in self.code))
        return _is_research(terms) or any(each.names_research for each in self.actor)

    @property
    def has_recipients(self) -> bool:
        return any(each.is_recipient for each in self.actor)

    @property
    def permits_research(self) -> bool:
        """As a whole. Joining one study, or letting one team in, lifts no refusal."""
        is_general = any(
            _is_research(terms) and not terms & _SPECIAL_RESEARCH
            for terms in (Concept((each,)).terms for each in self.purpose)
        )
        return self.kind == "permit" and is_general and not (self.has_recipients or self.data)

    def holds_on(self, day: date) -> bool:
        start, end = read_date(self.period.start), read_date(self.period.end)
        return (start is None or start.earliest <= day) and (end is None or day <= end.latest)


class _Policy(Element, frozen=True):
    uri: str = ""


class _Consent(Element, frozen=True):
    status: str = ""
    scope: Concept = Concept()
    category: tuple[Concept, ...] = ()
    policy: tuple[_Policy, ...] = ()
    policy_rule: Concept = Concept()
    decision: str = ""  # where later releases of FHIR put the root's type
    provision: _Provision = _Provision()
    modifier_extension: tuple[Element, ...] = ()

    @property
    def titles(self) -> set[str]:
        """What the form is called."""
        return {each.uri.lower() for each in self.policy}.union(*(each.terms for each in self.category))

    @property
    def on_research(self) -> bool:
        return _is_research(self.scope.terms | self.policy_rule.terms | self.titles)

    @property
    def opts_out(self) -> bool:
        """By its policy. A form that is only called an opt-out is none if the answer on it permits."""
        rule = self.policy_rule.terms
        if self.decision.lower() == "deny" or ("optin" not in rule and any(map(_OPT_OUT.search, rule))):
            return True
        permits = "permit" in (self.provision.kind, self.decision.lower())
        return not permits and any(map(_OPT_OUT.search, self.titles))


def refuses_research(resource: Json, days: Collection[date]) -> bool:
    """Whether a refusal is in force on any of these days. "active" means in force, not that anything is permitted."""
    consent = parse(resource, _Consent)
    status, root = consent.status.strip().lower(), consent.provision
    if status == "rejected":  # the patient was asked to take part in research, and said no
        offered = (consent.on_research or root.names_research) and not (consent.opts_out or root.kind == "deny")
        return offered and any(map(root.holds_on, days))
    if status not in ("active", "unknown", ""):
        return False
    # One that names no purpose covers research, unless it is about treatment or an advance directive.
    covers = consent.on_research or not consent.scope.terms & {"treatment", "adr"}
    if covers and consent.modifier_extension:
        raise Unreadable("an extension changes its meaning")
    return any(
        _refuses(root, day, covers=covers, on_research=consent.on_research, by_policy=consent.opts_out) for day in days
    )


def _refuses(provision: _Provision, day: date, *, covers: bool, on_research: bool, by_policy: bool = False) -> bool:
    """A nested provision is an exception to its parent. Only a permission that names research lifts a refusal."""
    if not provision.holds_on(day):
        return False
    for_others = bool(provision.purpose) and _ANY_PURPOSE not in provision.purposes
    # Barring one named person from the chart is no refusal of research.
    covered = provision.names_research or (covers and not for_others and (on_research or not provision.has_recipients))
    if provision.kind == "permit":  # under an opt-out policy, permitting treatment leaves research refused
        denies = by_policy and covers and not provision.permits_research
    else:
        denies = covered and (by_policy or provision.kind == "deny")
    exceptions = [each for each in provision.provision if each.holds_on(day)]
    if denies and not any(each.permits_research for each in exceptions):
        return True
    return any(_refuses(each, day, covers=covered, on_research=on_research) for each in exceptions)


def _is_research(terms: Iterable[str]) -> bool:
    return any(map(_RESEARCH.search, terms))
