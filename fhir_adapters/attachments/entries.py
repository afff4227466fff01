"""A C-CDA section's coded entries, each as a line such as "Epilepsy | 2015-03-02 | Resolved".

An entry is written out only if it tells something that the section's narrative may not.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from xml.etree.ElementTree import Element

from fhir_adapters.attachments.markup import tag_of
from model.chart import Kind
from model.terminology.codes import code_system
from model.terminology.vocabulary import load_vocabulary

_HOLDERS = frozenset({"act", "encounter", "organizer"})
_STATEMENTS = _HOLDERS | {"observation", "procedure", "substanceadministration", "supply"}
_PRODUCT = "{*}consumable/{*}manufacturedProduct/*/{*}code"
_ALLERGEN = "{*}participant[@typeCode='CSM']/{*}participantRole/{*}playingEntity"
_DEVICE = "{*}participant/{*}participantRole/{*}playingDevice/{*}code"
_STATUS_VALUE = "{*}entryRelationship/{*}observation/{*}code[@code='33999-4']/../{*}value"
_PROBLEM_STATUSES = {
    "413322009": "Resolved",
    "73425007": "Inactive",
    "415684004": "Suspected",
    "277022003": "In remission",
}
_ACTIVE = "55561003"
_DRUG_STATUSES = {"aborted": "Discontinued", "suspended": "On hold", "held": "On hold"}
# The codes that only say what sort of finding an observation's value is: "Problem", "Diagnosis", "Assertion".
_SORTS = frozenset(
    {"", "ASSERTION", "55607006", "64572001", "282291009", "404684003", "409586006", "418799008", "248536006"}
    | {"75326-9", "75323-6", "29308-4", "75321-0", "75322-8", "75325-1", "72166-2"}
)
_TO_COME = frozenset({"INT", "RQO", "PRP", "PRMS", "ARQ", "APT"})
# A narrative that has none of these words leaves the status out.
_IN_OTHER_WORDS = {
    **dict.fromkeys(["Resolved", "Inactive"], re.compile(r"resol|inactive|complete")),
    **dict.fromkeys(["Discontinued", "On hold"], re.compile(r"discontinu|stop|abort|h[eo]ld|suspend|inactive")),
    **dict.fromkeys(["Ruled out", "Not done"], re.compile(r"\b(?:no\b|not|none|never|neg|den[iy]|rule|refu|declin)")),
}
_STAMP = re.compile(r"((?:19|20)\d\d)(\d\d)?(\d\d)?")
_SEMANTIC_TAG = re.compile(r"\s\((?:disorder|finding|procedure|situation|substance|product)\)$")
_PLAN = "18776-5"  # in any other section, a drug that is "intended" has been prescribed
_DEEPEST = 6


@dataclass(frozen=True, slots=True)
class Entry:
    line: str = ""
    is_lost: bool = False  # it has a code, and nothing tells what that means


@dataclass(frozen=True, slots=True)
class _Section:
    told: str  # its narrative, in lower case
    cited: frozenset[str]  # the ids within the narrative, to which an entry may refer
    untold: frozenset[str]  # the statuses for which the narrative has no word
    is_plan: bool


def entries_of(section: Element, narrative: str) -> Iterator[Entry]:
    told = " ".join(narrative.lower().split())
    within = _Section(
        told,
        frozenset(each.get("ID", "") for each in section.iterfind("{*}text//*[@ID]")),
        frozenset(status for status, words in _IN_OTHER_WORDS.items() if not words.search(told)),
        is_plan=_attribute(section, "{*}code", "code") == _PLAN,
    )
    for top in section.iterfind("{*}entry/*"):
        yield from (_entry(statement, holders, within) for statement, holders in _statements(top, ()))


def _statements(element: Element, holders: tuple[Element, ...]) -> Iterator[tuple[Element, tuple[Element, ...]]]:
    """A concern, an encounter or an organizer only holds the statements that matter."""
    if tag_of(element) not in _STATEMENTS or _attribute(element, "{*}statusCode", "code") == "nullified":
        return
    subjects = (link for link in element.iterfind("{*}entryRelationship") if link.get("typeCode", "SUBJ") == "SUBJ")
    inner = [each for link in (*subjects, *element.iterfind("{*}component")) for each in link]
    if tag_of(element) in _HOLDERS and inner and len(holders) < _DEEPEST:
        for each in inner:
            yield from _statements(each, (*holders, element))
    elif tag_of(element) != "encounter":
        yield element, holders


def _entry(statement: Element, holders: tuple[Element, ...], section: _Section) -> Entry:
    coded, kind = _subject_of(statement)
    if coded is None or statement.get("moodCode") == "GOL":
        return Entry()
    name, value = _name(coded, kind), _value(statement) if kind is Kind.OBSERVATION else ""
    is_negated = any(each.get("negationInd") == "true" for each in (*holders, statement))
    references = (each.get("value", "").lstrip("#") for each in statement.iterfind(".//{*}reference"))
    is_cited = not section.cited.isdisjoint(references)
    if not name:
        return Entry(is_lost=bool(coded.get("code")) and not (section.told or is_negated))
    status = _denial(kind) if is_negated else _status(statement, holders, kind, is_plan=section.is_plan)
    is_told = is_cited or (name.lower() in section.told and value.partition(" ")[0].lower() in section.told)
    if (kind is Kind.OBSERVATION and not value) or (is_told and status not in section.untold):
        return Entry()
    if any(each.find("{*}subject/{*}relatedSubject") is not None for each in (*holders, statement)):
        return Entry(f"{'No family' if is_negated else 'Family'} history of {name}.")
    if kind is Kind.ALLERGY:
        return Entry(f"{'No allergy' if is_negated else 'Allergy'} to {name}.")
    began = next(filter(None, (_day(each, "{*}low") or _day(each, ".") for each in (statement, *holders[::-1]))), "")
    ended = _day(statement, "{*}high") if kind is Kind.DRUG else ""
    if kind is Kind.DRUG and not status and not _day(statement, "."):  # a course, where a vaccine has one time
        return Entry(f"Medication | Start date | Stop date\n{name} | {began or '-'} | {ended or '-'}")
    return Entry(" | ".join(filter(None, (f"{name}: {value}" if value else name, ended or began, status))))


def _subject_of(statement: Element) -> tuple[Element | None, Kind]:
    """The element that names what a statement is about."""
    tag, code, value = tag_of(statement), statement.find("{*}code"), statement.find("{*}value")
    if tag == "substanceadministration":
        return statement.find(_PRODUCT), Kind.DRUG
    if tag == "supply":
        return statement.find(_DEVICE), Kind.PROCEDURE
    if tag != "observation":
        return code, Kind.PROCEDURE
    if (allergen := statement.find(_ALLERGEN)) is not None:
        coded = allergen.find("{*}code")
        return coded if coded is not None and _name(coded, Kind.ALLERGY) else allergen, Kind.ALLERGY
    is_finding = value is not None and value.get("value") is None and _attribute(statement, "{*}code", "code") in _SORTS
    return (value, Kind.DIAGNOSIS) if is_finding else (code, Kind.OBSERVATION)


def _name(coded: Element, kind: Kind) -> str:
    """Its display name, or else what the vocabulary calls its code. A test's formal name is read by no one."""
    codes = [coded, *coded.iterfind("{*}translation")]
    written = [coded.get("displayName"), coded.findtext("{*}originalText"), coded.findtext("{*}name")]
    names = (" ".join((each or "").split()) for each in [*written, *(code.get("displayName") for code in codes)])
    name = _SEMANTIC_TAG.sub("", next(filter(None, names), "")).replace("|", " ")
    if not name or (kind is Kind.OBSERVATION and re.search(r"[\[:]", name)):
        return next(filter(None, (_known_as(code, kind) for code in codes)), name)
    return name


def _known_as(code: Element, kind: Kind) -> str:
    system = code_system(f"urn:oid:{code.get('codeSystem', '')}")
    kind = Kind.DRUG if kind is Kind.ALLERGY else kind
    concepts = load_vocabulary().coded(kind, system, code.get("code", "")) if system else ()
    return " and ".join(concept.name for concept in concepts)


def _value(observation: Element) -> str:
    value = observation.find("{*}value")
    if value is None:
        return ""
    if number := value.get("value"):
        return f"{number} {value.get('unit', '') if value.get('unit') != '1' else ''}".strip()
    return " ".join((value.get("displayName") or value.text or "").split())


def _denial(kind: Kind) -> str:
    return "Ruled out" if kind is Kind.DIAGNOSIS else "Not done"


def _status(statement: Element, holders: tuple[Element, ...], kind: Kind, *, is_plan: bool) -> str:
    own = _attribute(statement, "{*}statusCode", "code")
    if own == "cancelled" or (own == "aborted" and kind is not Kind.DRUG):
        return "Cancelled"
    if kind is Kind.DIAGNOSIS:
        return _problem_status(statement, holders)
    if kind is Kind.DRUG and not is_plan:
        return _DRUG_STATUSES.get(own, "Given" if _day(statement, ".") else "")
    return "Planned" if statement.get("moodCode") in _TO_COME else ""


def _problem_status(problem: Element, holders: tuple[Element, ...]) -> str:
    """An observation is "completed" once it is made. Whether a problem is over, its end or its concern tells."""
    stated = _attribute(problem, _STATUS_VALUE, "code")
    if stated in _PROBLEM_STATUSES or _day(problem, "{*}high"):
        return _PROBLEM_STATUSES.get(stated, "Resolved")
    concerns = {_attribute(each, "{*}statusCode", "code") for each in holders if tag_of(each) == "act"}
    has_end = "completed" in concerns or _attribute(problem, "{*}effectiveTime/{*}high", "nullFlavor") == "UNK"
    return "Resolved" if has_end and "active" not in concerns and stated != _ACTIVE else ""


def _day(statement: Element, part: str) -> str:
    """ "20130710222500-0500" is 2013-07-10. `part` is a path within its effectiveTime."""
    stamp = _STAMP.match(_attribute(statement, f"{{*}}effectiveTime/{part}", "value"))
    return "-".join(filter(None, stamp.groups())) if stamp else ""


def _attribute(element: Element, path: str, name: str) -> str:
    found = element.find(path)
    return "" if found is None else found.get(name, "")
