"""Where a tumour has spread, and how it has gone: recurrence, progression, response, no evidence of disease."""

import re
from collections.abc import Iterator

from model.chart import Kind
from model.reading.notes.finding import Assertion, Span
from model.reading.tumours.history import Event, Spread, State
from model.reading.tumours.passages import Passage, Section
from model.reading.tumours.sites import CANCER, METASTASIS, SITE, SITES, SPECIMEN, is_primary
from model.reading.tumours.tables import key
from model.screening import Says
from model.terminology.vocabulary import Vocabulary

NODES = "diagnosis:lymph node metastases"

_SIDES = (
    r"(?:(?:the|left|right|bilateral|both|multiple|distant|thoracic|lumbar|mediastinal|retroperitoneal|[lr])\s){0,3}"
)
_LIST = rf"{_SIDES}{SITE}(?:\s?(?:,|/|&|,?\s?(?:and|or))\s?{_SIDES}{SITE}){{0,8}}"
_WORD = (
    r"(?:oligo)?(?:metasta[st]\w+|mets|(?-i:met)(?!\s(?:exon|amp|with|the|criteria|her|his))(?<=\smet)|carcinomatosis)"
)
_SPREAD = re.compile(
    rf"(?P<before>{_LIST})(?:[\s-](?:only|predominant))?\s(?:{_WORD}|recurrence|relapse)\b"
    rf"|\b(?:{_WORD}|spread|secondary (?:malignant )?neoplasm|recurrence|recurred|relapsed?|progression|progressed|"
    r"(?-i:PD))"
    r"(?:\s(?:disease|lesions?|deposits?|malignant|neoplasm|tumou?r))*[\s:]+(?:to|in|involving|of|at|site:)\s"
    rf"(?P<after>{_LIST})"
    rf"|\b(?:{_WORD}|(?-i:m(?:NSCLC|TNBC|RCC|UC|PDAC)))\b",
    re.IGNORECASE,
)
_SAYS_SPREAD = re.compile(r"met|spread|secondary|carcinomatosis", re.IGNORECASE)
_ANY_SPREAD = re.compile(r"met|spread|secondary|carcinomatosis|recurr|relapse|progress|PD|\bm[A-Z]", re.IGNORECASE)
_ANY_SITE = re.compile(SITE, re.IGNORECASE)
_NO_FINDING = re.compile(
    r"\w*\s(?:work[\s-]?up|survey|setting|evaluation|potential|risk|screen|staging|search)"
    r"|[^.;]{0,25}\b(?:p?mx|not applicable|n/a|cannot be|not (?:be )?(?:assessed|specified|known)|unknown)\b"
    r"|\w*\s?(?:\([cp]?m\))?\s?(?::|$)",
    re.IGNORECASE,
)
_NEAR_NODES = re.compile(
    r"\b(?:nodes?|nodal|s?lns?|sentinel|axill\w+|regional|extranodal|in[\s-]transit)\b|\(\d+/\d+\)", re.IGNORECASE
)
_NONE_AT_ALL = re.compile(
    r"\b(?:non-?|(?:no|without|negative for)(?:\s(?:\w+ )?(?:evidence|signs?) (?:of|for))?"
    r"(?:\s(?:recurrent or|distant|known))*\s)$",
    re.IGNORECASE,
)
_ONE_PLACE = re.compile(r"\b(?:head|brain|mri|bone|spine|liver|node|x-?ray|cxr|biopsy|margin)", re.IGNORECASE)
_WORRYING = re.compile(
    r"\b(?:new|now|enlarging|growing|suspicious|concerning|avid|hypermetabolic|lytic|biopsy-proven|innumerable"
    r"|numerous)\b",
    re.IGNORECASE,
)
_LESIONS = re.compile(
    r"\b(?:lesions?|nodules?|mass(?:es)?|disease in|deposits?|implants?|foci|focus|involvement|recurrent)\b",
    re.IGNORECASE,
)
_EXERCISE = re.compile(r"(?-i:METs)|treadmill|exercise|functional capacity|stairs", re.IGNORECASE)
_OF_A_SAMPLE = re.compile(
    r"\s(?:[\w-]+\s){0,3}?(?:adenocarcinoma|carcinoma|deposits?|focus|foci)\b(?!\sof\b)", re.IGNORECASE
)
_UNTREATED = re.compile(r"\b(?:untreated|new|newly|enlarging|progress\w+|growing)\b", re.IGNORECASE)
_TREATED = re.compile(
    r"\b(?:treated|irradiated|radiated|resected|resection|craniotomy|srs|srt|sbrt|wbrt|gamma[\s-]?knife|cyberknife"
    r"|radiosurgery|whole[\s-]brain|radiation|radiotherapy|x?rt)\b",
    re.IGNORECASE,
)

_OF_TUMOUR = r"(?:disease|cancer|tumou?r|malignancy|\w*carcinoma|metasta\w+|mass)"
_STATES = {
    State.NO_EVIDENT: r"(?-i:NED)|no evidence of (?:(?:recurrent|residual|active|or|metastatic(?= or)|disease"
    r"|tumou?r) )*(?:disease|recurrence)(?! progression)"
    r"|disease[\s-]free(?! (?:int|surv))"
    r"|cancer[\s-]free|complete (?:\w+ )?(?:remission|response)|in remission|(?-i:in s?CR\d?)",
    State.CONTROLLED: r"(?:partial|ongoing|continued|excellent|good|durable|sustained|mixed) (?:\w+ )?response"
    r"(?! to (?:pain|anti))"
    r"|stable disease|disease (?:is |remains )?stable|(?-i:VGPR)|(?:is|still) responding|responding (?:well )?to"
    r"|(?-i:(?<=[:(] )(?:PR|SD)\b(?![\s:]*[\d+-]| pos| neg| int))",
    State.PROGRESSIVE: rf"progression(?![\s-]free)|progress(?:ed|ing)|progressive (?:[\w-]+ )?{_OF_TUMOUR}|"
    r"(?-i:POD?\b(?! ?#?\d)(?<!PO)|PD\b(?![\s-]?\(?L?\)?[12]\b))"
    r"|refractory|acquired resistance",
    State.CASTRATION_RESISTANT: r"(?:castrat\w+|hormone)[\s-](?:resistan\w+|refractory)|(?-i:n?m?CRPC)",
    State.PLATINUM_RESISTANT: r"platinum[\s-](?:resistan\w+|refractory)",
    State.PLATINUM_SENSITIVE: r"platinum[\s-]sensitive",
    State.RECURRENT: r"recurrence(?! score|[\s-]free)|recurred|recurrent|relapsed?(?![\s-]free)|(?-i:R/[RM]|RRMM)",
    State.UNRESECTABLE: r"(?:un|non[\s-]?|not (?:surgically )?|ir)resectable|inoperable|not (?:a )?"
    r"(?:surgical candidate|amenable to (?:\w+ )?(?:resection|surgery))",
    State.RESECTABLE: r"(?<!borderline )(?:resectable|operable)",
    State.LOCALLY_ADVANCED: r"loc(?:ally|oregionally)[\s-]advanced",
    State.ADVANCED: r"advanced|extensive[\s-]stage|(?-i:ES-SCLC)",
    State.MEASURABLE: r"(?<!non-)measurable (?:disease|lesions?)",
}
_STATE = re.compile(rf"\b(?:{'|'.join(f'({each})' for each in _STATES.values())})\b", re.IGNORECASE)
_TUMOUR_NEXT = re.compile(
    rf"[\s,/]+(?:(?:and|or|of|now|the|her|his)\s)?(?:[\w+-]+[\s,/]+){{0,2}}{_OF_TUMOUR}", re.IGNORECASE
)
_NOT_YET = re.compile(
    r"\b(?:at(?: the)?(?: time of)?|upon|until|if|when|risk (?:of|for)|monitor\w* for|surveillance for|assess for"
    r"|prevent\w*"
    r"|^in|event of|worr\w+(?: \w+)?|fears?|afraid|case of|time to|evaluate for)\s(?:\w+\s){0,2}$",
    re.IGNORECASE,
)
_DENIED = re.compile(
    r"\b(?:no|not|without|never|nor|negative for|free of)\b(?:(?!\bbut\b)[^,;:(]){0,45}$", re.IGNORECASE
)
_OF_NO_TUMOUR = re.compile(
    r"\s(?:well|nicely|with (?:pt|physical|therapy)|to (?:a )?(?:regular|full|soft|solid))", re.IGNORECASE
)
_LESION = re.compile(r"\b(?:mass|lesions?|metastas[ei]s|nodules?|tumou?r|implants?|deposits?)\b", re.IGNORECASE)
_SIZE = re.compile(r"(\d{1,3}(?:\.\d)?)\s?(?:x\s?[\d.]{1,4}\s?){0,2}(cm|mm)\b")
_NOT_IN_PLACE = re.compile(
    r"resect|ectomy|excis|patholog|specimen|cyst|benign|hemangioma|margin|previous|prior", re.IGNORECASE
)
_SMALLEST_MEASURABLE = 10  # mm, by RECIST 1.1


def spread_in(passage: Passage, vocabulary: Vocabulary) -> Iterator[tuple[Span, Spread]]:
    text = passage.text
    found = {
        (n.span, n.concept) for n in passage.names if METASTASIS in n.concept.ancestors and n.concept.id != METASTASIS
    }
    found = {(span, vocabulary[METASTASIS] if is_primary(concept) else concept) for span, concept in found}
    for match in _SPREAD.finditer(text) if _ANY_SPREAD.search(text) else ():
        span = Span(*match.span())
        if sites := match["before"] or match["after"]:
            rows = [SITES[key(site)] for site in _ANY_SITE.findall(sites)]
            is_said = _SAYS_SPREAD.search(match[0])  # a lung cancer's recurrence in the lung is no metastasis
            names = [row["spread"] for row in rows if row["spread"] and (is_said or not row["cancer"])]
            found |= {(span, vocabulary[f"diagnosis:{name}"]) for name in names}
        elif not any(other.start < span.end and span.start < other.end for other, _ in found):
            found |= {(span, vocabulary[site]) for site in _unnamed_site(passage, span)}
    seen = set()
    for span, site in sorted(found, key=lambda each: (each[0].start, each[0].end, each[1].id)):
        inside = [n.context for n in passage.names if n.span.start < span.end and span.start < n.span.end]
        assertion = (inside[-1] if inside else passage.context(span.end - 1)).assertion
        is_open = _NOT_YET.search(text, 0, span.start) or assertion in (Assertion.OTHER_PERSON, Assertion.HYPOTHETICAL)
        if site in seen or is_open:
            continue
        seen.add(site)
        present = assertion != Assertion.NEGATED and not text[: span.start].lower().endswith(("non-", "non "))
        if not present and re.search(r"\b(?:new|other|additional|further)\b", text[: span.end], re.IGNORECASE):
            continue
        if (
            not present
            and site.id == METASTASIS
            and not (_NONE_AT_ALL.search(text, 0, span.start) and not _ONE_PLACE.search(text))
        ):
            continue
        # "Metastatic adenocarcinoma" in a sample from an unnamed place may be in a regional node.
        is_of_sample = (
            site.id == METASTASIS and _OF_A_SAMPLE.match(text, span.end) and not _names_primary(passage, span)
        )
        label, says = (site.name, Says.NOW) if present else (f"no {site.name}", Says.ABSENT)
        cited = passage.cite(span, label, says, sure=assertion != Assertion.DOUBTED and not is_of_sample)
        yield span, Spread(site, present, _is_treated(passage, span), **cited)


def lesions_in(passage: Passage, vocabulary: Vocabulary) -> Iterator[tuple[Span, Spread]]:
    """ "New FDG-avid bone lesions" are not called metastases, but an older stage can no longer be trusted."""
    text = passage.text
    if not (said := _WORRYING.search(text)) or not _LESIONS.search(text) or _DENIED.search(text, 0, said.start()):
        return
    for site in _ANY_SITE.finditer(text):
        name, span = SITES[key(site[0])]["spread"], Span(*site.span())
        if (
            name
            and name != "metastatic cancer"
            and passage.context(span.start).assertion in (Assertion.AFFIRMED, Assertion.DOUBTED)
        ):
            yield (
                span,
                Spread(
                    vocabulary[f"diagnosis:{name}"],
                    is_hint=True,
                    **passage.cite(span, f"a lesion that may be {name}", sure=False),
                ),
            )


def events_in(passage: Passage) -> Iterator[tuple[Span, Event]]:
    text = passage.text
    for match in _STATE.finditer(text):
        state, span = list(_STATES)[(match.lastindex or 1) - 1], Span(*match.span())
        if not passage.is_own(span.start) or _NOT_YET.search(text, 0, span.start) or not _is_of_tumour(passage, match):
            continue
        if _DENIED.search(text, 0, span.start) or re.match(
            r"\s?:\s?(?:no|none|absent)\b", text[span.end :], re.IGNORECASE
        ):
            if state not in (State.PROGRESSIVE, State.RECURRENT):
                continue
            state = State.CONTROLLED if state == State.PROGRESSIVE else State.NO_EVIDENT
        elif (
            match[0].lower().startswith("mixed")
            or re.search(r"\b(?:best|initial\w*)\b", text[: span.start], re.IGNORECASE)
        ) and state in (State.CONTROLLED, State.NO_EVIDENT):
            continue
        if state == State.NO_EVIDENT and re.search(r"intracranial|\bin the\b|\blocal|nodal", text[span.end :][:25]):
            continue  # it speaks of one place
        says = Says.ABSENT if state in (State.CONTROLLED, State.NO_EVIDENT) else Says.NOW
        yield span, Event(state, **passage.cite(span, f"{state} disease", says))
    if (size := _SIZE.search(text)) and _is_measurable(passage, size):
        span = Span(*size.span())
        yield span, Event(State.MEASURABLE, **passage.cite(span, "a lesion of at least 1 cm"))


def _unnamed_site(passage: Passage, span: Span) -> list[str]:
    """What a bare "metastatic" means: a pathologist says it of the regional nodes too."""
    text = passage.text
    if (
        _EXERCISE.search(text)
        or span.of(text) == "met"
        or (span.start and _NO_FINDING.match(text, span.end) and text[span.end :].strip())
    ):
        return []
    if (specimen := SPECIMEN.match(text)) and (name := SITES[key(specimen[1])]["spread"]):
        return [f"diagnosis:{name}"]
    of_primary = _names_primary(passage, span)
    if "distant" in text[max(0, span.start - 12) : span.start].lower():
        return [] if _NO_FINDING.match(text, span.end) else [METASTASIS]
    if passage.is_report and _NEAR_NODES.search(passage.before + text):
        return [NODES]
    is_nodal = _NEAR_NODES.search(text, max(0, span.start - 40), span.end + (0 if of_primary else 70))
    if is_nodal or re.match(r"[^,;]{0,60}\b(?:to|in)\s[^,;]{0,25}\b(?:nodes?|neck|axilla|groin)\b", text[span.end :]):
        return [NODES]
    return [METASTASIS]


def _names_primary(passage: Passage, word: Span) -> bool:
    return any(is_primary(name.concept) and 0 <= name.span.start - word.end < 60 for name in passage.names)


def _is_treated(passage: Passage, span: Span) -> bool | None:
    text = passage.text
    if _UNTREATED.search(text, max(0, span.start - 25), span.start) or "untreated" in text[span.end :][:20]:
        return False if not _TREATED.search(text, span.end) or "untreated" in text.lower() else None
    said = _TREATED.search(text, max(0, span.start - 30), span.end + 50)
    return True if said and passage.context(said.start()).assertion == Assertion.AFFIRMED else None


def _is_of_tumour(passage: Passage, match: re.Match[str]) -> bool:
    """ "Recurrent UTIs", "progression of her neuropathy" and "depression in remission" are not."""
    text, word = passage.text, match[0].lower()
    diagnoses = [name for name in passage.names if name.concept.kind == Kind.DIAGNOSIS]
    beside = [
        name.concept
        for name in diagnoses
        if re.fullmatch(
            r"\s?(?:(?:of|her|his|the|is|has|remains)\s){0,3}",
            text[min(name.span.end, match.end()) : max(name.span.start, match.start())],
        )
    ]
    if any(CANCER in concept.ancestors for concept in beside):
        return True
    if beside or _OF_NO_TUMOUR.match(text, match.end()):
        return False
    if word in ("recurrent", "advanced", "refractory"):
        names_cancer = any(
            CANCER in name.concept.ancestors and -15 < name.span.start - match.end() < 60 for name in diagnoses
        )
        return (
            names_cancer
            or bool(_TUMOUR_NEXT.match(text, match.end()))
            or text[match.end() :].startswith((" to ", " in ", " with "))
        )
    return True


def _is_measurable(passage: Passage, size: re.Match[str]) -> bool:
    lesion = _LESION.search(passage.text)
    if not lesion or passage.section == Section.GROSS or _NOT_IN_PLACE.search(passage.text[: size.end()]):
        return False
    is_large = float(size[1]) * (10 if size[2] == "cm" else 1) >= _SMALLEST_MEASURABLE
    return is_large and passage.context(lesion.start()).assertion == Assertion.AFFIRMED
