"""The specimen of a result. After "Urinalysis:" or "pleural fluid", a white count is not the blood's."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace

from model.chart import Kind
from model.reading.notes.finding import Finding
from model.reading.notes.sentences import line_breaks
from model.terminology.concept import Mention
from model.terminology.measurements import measurement
from model.terminology.units import convert
from model.terminology.vocabulary import Vocabulary


def _tests(names: str) -> frozenset[str]:
    return frozenset(f"observation:{name}" for name in names.split(", "))


# What is measured in each specimen as well as in blood.
_DIPSTICK = _tests("white blood cell count, red blood cell count, glucose, total protein, blood pH, total bilirubin")
_CHEMISTRY = _tests(
    "sodium, potassium, chloride, creatinine, urea, BUN, osmolality, albumin, calcium, phosphate, magnesium, uric acid"
)
_SPINAL = _DIPSTICK | _tests(
    "lactate, lactate dehydrogenase, albumin, IgG, neutrophil percentage, lymphocyte percentage, monocyte percentage, "
    "eosinophil percentage, blast percentage, absolute neutrophil count, absolute lymphocyte count"
)
_FLUID = _SPINAL | _CHEMISTRY | _tests("amylase, lipase, triglycerides, total cholesterol, hematocrit, CEA, CA 19-9")
_BLOOD_ONLY = _tests("hemoglobin, hematocrit, platelet count, INR, ALT, AST, bicarbonate, eGFR, HbA1c, troponin")
_MEASURED_IN = {"dipstick": _DIPSTICK, "urine": _DIPSTICK | _CHEMISTRY, "spinal": _SPINAL, "fluid": _FLUID}

# "Urine" and "paracentesis" name a specimen only where results follow: not in "dark urine" or "after paracentesis".
_YIELDS = (
    r"(?=[\ \t]*(?:[:\r\n(]|-\s)|\s(?:(?:was\s|were\s)?(?:show|reveal|yield|demonstrat|notable|significant)|with\b|stud"
    r"|result|labs|chem|(?:electro)?lytes|indices|analysis|test|wbc|rbc|ldh|ph\b|protein|glucose|albumin|amylase|lipase"
    r"|creat|cr\b|bili|pmn|sodium|na\b|potassium|k\b|chloride|calcium|urea|osm|triglyc))"
)
_SPECIMENS = {
    "dipstick": r"urinalysis|(?-i:UA|U/A)|urine\s(?:dip|analysis|microscopy|sediment)|dipstick",
    "urine": rf"(?:urine|urinary|ur){_YIELDS}|ulytes",
    "spinal": r"(?<!g-)(?<!gm-)csf|(?:cerebro)?spinal\s(?:fluid|tap)|(?<!s/p\s)(?:lumbar\spuncture|(?-i:LP))",
    "fluid": r"(?:pleural|peritoneal|ascit(?:ic|es)|pericardial|synovial|joint|body|drain|cyst|amniotic|pd|jp)\s"
    r"(?:fluid|fl|aspirat\w+|effluent)|(?-i:BAL)|dialysate"
    r"|(?:(?:thora|para|arthro|pericardio)centesis|lavage|effluent|(?<!marrow\s)aspirate|semen|pleural"
    r"|peritoneal|ascitic|synovial"
    rf"|fluid|drain|jp|stool|fecal|sweat){_YIELDS}|ascites(?=\s(?:wbc|pmn|albumin|protein|stud))"
    r"|(?<!s/p\s)(?:thora|para|arthro|pericardio)centesis(?=[^.,;]{1,40}?(?::|\b(?:show|reveal|yield)))",
    "blood": r"serum|plasma|peripheral|(?:whole|in)\sblood|blood(?=:\s?(?!neg|pos|trace|small|mod|large|\d\+)\w"
    r"|\s(?:work|tests?|gas|counts?|glucose|sugar|chem))|bloodwork|labs|laboratory|cbc|[bc]mp|chem\s?-?\d+"
    r"|chemistr(?:y|ies)"
    r"|lfts?|[av]bg|(?:metabolic|hepatic|renal|lipid)\spanel|hematology|fingerstick|poc",
}
_NAMED = re.compile(rf"\b(?:{'|'.join(f'(?P<{kind}>{words})' for kind, words in _SPECIMENS.items())})\b", re.I)
_OTHER = r"(?P<urine>urine|ur|ua)|csf|(?:\w+\s)?(?:fluid|fld|fl)|ascites|pleural|stool|bf|dialysate"
# "Sodium, urine 20", "Glucose (CSF) 40", "LDH 900 in the pleural fluid", "WBC 5-10/hpf"
_AFTER = re.compile(
    rf"(?:,?\s|\s?\(|\s-\s|\s?\|\s?)(?:(?:random|spot|24.?h(?:ou)?r?)\s)?(?:{_OTHER})\b(?=\)|[\s:"
    rf"|,]+(?:[<>\d]|neg|pos|random)|$)"
    r"|[^,;]{0,25}?(?:\b(?:in|of|on|from)\s(?:the\s|her\s|his\s)?(?:urine|ua|urinalysis|csf|(?:\w+\s)?fluid|ascites)\b"
    r"|(?:/|per\s)[hl]pf)",
    re.IGNORECASE,
)
_IN_BLOOD = re.compile(r"[^,;]{0,20}?(?:\bin\s(?:the\s)?|\()(?:serum|plasma|blood)\b|,\s(?:serum|plasma)\s+\d", re.I)
# "UA negative, WBC 14": the specimen has had its answer.
_SETTLED = re.compile(
    r"[\s:]+(?:(?:is|was|were)\s)?(?:negative|neg|normal|clean|bland|unremarkable|wnl|pending|sent|ordered|deferred"
    r"|planned|not\s\w+)\b(?!\s(?:except|apart|other))",
    re.IGNORECASE,
)
_LABEL = re.compile(
    r"(?:^|[\r\n]|\.\s)\s*(?!(?:tube|color|appearance|clarity|micro|cell|diff))([A-Z][\w /]{0,30}):\s*$"
)
_NEXT_TO = 40  # characters from a result to a sentence that goes on with the same specimen
_LONGEST_GAP = 400  # characters without a result, after which a specimen is forgotten


def as_written(sentence: str, mention: Mention, vocabulary: Vocabulary) -> Mention:
    """In "urine output, creatinine 1.9" the names share no word. What the specimen is, `with_specimens` decides."""
    if not mention.concepts[0].name.startswith("urine "):
        return mention
    return replace(mention, concepts=vocabulary.named(sentence[mention.start : mention.end]) or mention.concepts)


def with_specimens(findings: Sequence[Finding], text: str, vocabulary: Vocabulary) -> Iterator[Finding]:
    """A result from another specimen becomes the urine's own test if there is one, and is otherwise left out."""
    if not any(finding.concept.id in _FLUID for finding in findings):
        yield from findings
        return
    tests = [finding for finding in findings if finding.kind is Kind.OBSERVATION]
    specimens = _specimens(tests, text)
    for finding in findings:
        specimen = _own(finding, text, next(specimens)) if finding.kind is Kind.OBSERVATION else "blood"
        if finding.concept.id not in _MEASURED_IN.get(specimen, ()):
            yield finding
        elif specimen in ("urine", "dipstick") and (urines := _in_urine(finding, text, vocabulary)):
            yield urines


def _specimens(tests: Sequence[Finding], text: str) -> Iterator[str]:
    """For each test, the specimen last named. It holds until a test that it cannot have, or the paragraph's end.

    One that has a result on its own line is no heading, and holds for that line only.
    """
    named = list(_NAMED.finditer(text))
    specimen, last_place, reached, is_inline = "blood", 0, 0, False
    for test in tests:
        place = bisect_right(named, test.span.start, key=lambda match: match.start())
        if place != last_place:
            last_place, reached = place, named[place - 1].end()
            specimen = _specimen(text, named[place - 1], named[place - 2] if place > 1 else None)
            is_inline = test.sentence.start < reached
        elif is_inline and (
            test.sentence.start > reached + _NEXT_TO or line_breaks(text[reached : test.sentence.start])
        ):
            specimen = "blood"
        if specimen != "blood" and _is_left(text, reached, test, specimen):
            specimen = "blood"
        reached = max(reached, test.span.end)
        yield specimen


def _own(test: Finding, text: str, inherited: str) -> str:
    """A specimen that is named after the test outranks one that was named before it."""
    if _IN_BLOOD.match(text, test.span.end, test.sentence.end):
        return "blood"
    after = _AFTER.match(text, test.span.end, test.sentence.end)
    return inherited if not after else "urine" if after["urine"] else "fluid"


def _specimen(text: str, mark: re.Match[str], previous: re.Match[str] | None) -> str:
    """ "Urine labs" and "CSF chemistry" are not blood."""
    if previous and mark.lastgroup == "blood" and text[previous.end() : mark.start()] == " ":
        mark = previous
    is_suffix = text.startswith(")", mark.end()) or bool(re.match(r"[\s:|]+[<>\d]", text[mark.end() : mark.end() + 9]))
    is_denied = text[max(0, mark.start() - 3) : mark.start()].lower() == "no "
    is_own = is_suffix and text.endswith((", ", "("), 0, mark.start())
    return "blood" if is_own or is_denied or _SETTLED.match(text, mark.end()) else str(mark.lastgroup)


def _is_left(text: str, reached: int, finding: Finding, specimen: str) -> bool:
    if finding.span.start - reached > _LONGEST_GAP:
        return True
    gap = text[reached : finding.span.start]
    is_bloods = finding.concept.id in (_BLOOD_ONLY | _FLUID) - _MEASURED_IN[specimen] and bool(finding.quantity)
    follows_heading = len(gap.strip(": \r\n").split()) < 3 and not re.search(r"\d", gap)
    is_paragraph = any(line_breaks(space) > 1 for space in re.findall(r"\s{2,}", gap)) and not follows_heading
    return (
        is_bloods
        or is_paragraph
        or (len(gap) > 2 and _is_blood_count(finding, specimen))
        or bool(_LABEL.search(gap.lstrip(":")))
    )


def _is_blood_count(finding: Finding, specimen: str) -> bool:
    """Cells in other specimens are counted in whole numbers, and in urine by the dozen."""
    if finding.concept.name not in ("white blood cell count", "red blood cell count") or not finding.quantity:
        return False
    return not float(finding.quantity.number).is_integer() or (specimen == "dipstick" and finding.quantity.number > 999)


def _in_urine(finding: Finding, text: str, vocabulary: Vocabulary) -> Finding | None:
    for concept in vocabulary.named(f"urine {finding.span.of(text)}"):
        known, quantity = measurement(concept), finding.quantity
        if known and not quantity:
            return replace(finding, concept=concept)
        if known and quantity:
            number = convert(concept, quantity.number, quantity.unit or known.unit, known.unit)
            return replace(finding, concept=concept) if number is not None and known.is_plausible(number) else None
    return None
