"""Which lines open a section. A wrong section inverts every criterion in it, so a mere mention must not count."""

import re
from dataclasses import dataclass

from agent.studies.words import STOCK, TOPICS
from model.study import Section

_CUE = re.compile(r"clu|eligib|must|no[tn]|qualif|entry|selection|characteristics|therapy")
_PDQ = re.compile(
    r"(disease|patient|population|donor) characteristics|prior (and )?concurrent therapy|protocol entry criteria"
)
_NAMED = re.compile(
    r"\b(inclusion|exclusion|eligibility|ineligibility|entry) criteri|\bcriteri\w+ (for|of) (non )?(in|ex)clusion"
)
_BOTH = re.compile(r"inclusion (criteria )?(and |or )?exclusion|exclusion (and |or )?inclusion")
_AGAINST = re.compile(r"exclu|ineligib|disqualif|\b(not|non|none|cannot)\b")
_FOR = re.compile(r"inclu(sion|ded)|eligib|\b(must|qualify|entry|selection)\b")
_CHOICE = re.compile(r"\b(one|any|either)\b")
# A line that has one of these speaks about criteria, and does not head them.
_MENTION = re.compile(
    r"\b(see|appl(y|ies|ied)|meets?|meeting|met|fulfil\w*|satisf\w+|fail\w*|no|same|except\w*|per|any|listed|above"
    r"|protocol defined|violat\w+|before|prior to|after|at|since|are|is|was|were|have|has)\b"
)
_SPELLINGS = re.compile(r"\bcrit[ei]\w*")  # "critieria" and "criterias" are both in the registry
# Without the word "criteria": "Exclusions for Part A" and "Donor exclusion", but not "Exclusion of other causes".
_BARE = re.compile(r"^(in|ex)clusions? (?!of |in )|^(\w+ ){1,2}(?<!of )(?<!for )(?<!to )(?<!with )(in|ex)clusions?$")
_EVERYONE = re.compile(r"\b(all|both|entire|whole) (\w+ )?(cohorts|arms|parts|phases|groups|trial|study)\b")
_LONGEST = 300


@dataclass(frozen=True, slots=True)
class Heading:
    section: Section
    scope: str = ""  # the whole heading, if its criteria may be for one cohort only
    named: bool = False  # it says "inclusion criteria" or the like, and is no lead line such as "Patients must not:"


def read_heading(text: str) -> Heading | None:
    if len(text) > _LONGEST or not _CUE.search(text.lower()):
        return None
    words = words_of(text)
    said, ending = " ".join(words), text.rstrip("*_ ")[-1:]
    if _PDQ.fullmatch(said):
        return Heading(Section.INCLUSION, text if words[0] == "donor" else "", named=True)
    if (section := _section(said)) is None:
        return None
    introduces = ending == ":" or bool({"following", "below"} & set(words))
    if STOCK.issuperset(words):
        if section == Section.INCLUSION and _CHOICE.search(said):  # "one of the following" is a criterion's lead
            return None
        named = bool(_NAMED.search(said) or re.search(r"^(in|ex)clusion|(in|ex)clusions?$", said))
        return Heading(section, named=named) if introduces or (named and not _MENTION.search(said)) else None
    titled = len(words) <= 12 and ending != "." and text[0] != "(" and _NAMED.search(said)
    if not (titled or (ending == ":" and (_NAMED.search(said) or _BARE.search(said)))):
        return None
    if _MENTION.search(said) and not (introduces and _opens(said)):
        return None
    return Heading(section, "" if is_for_everyone(words) else text.strip("#*_ "), named=True)


def words_of(text: str) -> list[str]:
    """In lower case, without punctuation."""
    return re.findall(r"[^\W_]+", _SPELLINGS.sub("criteria", text.lower()))


def is_for_everyone(words: list[str]) -> bool:
    return TOPICS.issuperset(_EVERYONE.sub("", " ".join(words)).split())


def _opens(said: str) -> bool:
    """Whether the line begins as a heading, whatever it goes on to say."""
    found = re.match(r"((?:\w+ ){0,2}?)(in|ex)clusion criteria", said)
    return found is not None and not _MENTION.search(found[1])


def _section(said: str) -> Section | None:
    if _BOTH.search(said):
        return Section.INCLUSION
    if "non inclusion" not in said and (first := re.search(r"\b(in|ex)clusion criteria", said)):
        return Section.INCLUSION if first[1] == "in" else Section.EXCLUSION
    if _AGAINST.search(said):
        return Section.EXCLUSION
    return Section.INCLUSION if _FOR.search(said) else None
