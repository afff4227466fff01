"""A whole protocol's text, cut down to its title and its eligibility section."""

import re
from dataclasses import dataclass, field

from agent.studies.blocks import as_block
from agent.studies.headings import Heading, read_heading
from model.plan.arms import is_arm_heading
from model.study import Section

# The titles of a protocol's other sections. None of them groups criteria, as "Concomitant therapy" may.
_OTHER_SECTION = re.compile(
    r"(?=[A-Z])(?i:(?:(?:study|trial|overall|primary|secondary) )?"
    r"(?:synopsis|introduction|background|rationale|objectives?(?: and endpoints)?|endpoints?|design|outcome measures?)"
    r"|(?:study|trial) (?:population|procedures|assessments|duration|schedule|(?:treatment|intervention)s?(?:\(s\))?)"
    r"(?: and [a-z ]{3,40})?|treatment plan|lifestyle (?:considerations|restrictions)|screen(?:ing)? failures"
    r"|(?:(?:subject|participant|patient) )?(?:withdrawal|discontinuation) (?:criteria|of (?:subj|parti|pati)\w+)"
    r"|statistical (?:methods|analys[ie]s|considerations)|sample size|number of (?:subjects|participants|patients)"
    r"|schedule of (?:activities|assessments|events)|table of contents|references|inclusion of women and minorities):?"
)
_NUMBERED = re.compile(r"\s*(?P<level>#*)\s*(?:(?P<number>\d{1,2}(?:\.\d{1,2})*)\.?\s+)?(?P<words>.*?)\s*")
_IN_CONTENTS = re.compile(r"(?:\.{3}|…|\. \. |\t| {3})\s*\d{1,3}\s*$")
_TITLE = re.compile(r"(?i)[-#\s]*(?:(?:protocol|study|full|official|trial) )?title(?: of (?:the )?study)?\s*:\s*(.*)")
_LONGEST_HEADING = 300


@dataclass(frozen=True, slots=True)
class _Line:
    words: str
    number: tuple[int, ...] = ()  # "5.0" is (5,)
    is_outlined: bool = False  # its number has a point inside, so it is no item's of a plain list
    level: int = 0  # of a heading of Word's or Markdown's
    heading: Heading | None = None


@dataclass(slots=True)
class _Stretch:
    """From a heading such as "Inclusion criteria" up to the protocol's next section."""

    start: int
    end: int
    headings: list[_Line] = field(default_factory=list)


def eligibility_section(text: str, *, is_document: bool) -> str:
    """Of a synopsis and the full section, the longer. Text that shows no other section is kept whole."""
    raw = text.split("\n")
    lines = [_read(line) for line in raw]
    stretches = _stretches(lines)
    if not stretches:
        return text

    def weight(stretch: _Stretch) -> tuple[int, bool, int]:
        sections = {line.heading.section for line in stretch.headings if line.heading}
        is_titled = any(line.level or line.is_outlined for line in stretch.headings)
        return len(sections), is_titled, sum(len(line.words) for line in lines[stretch.start : stretch.end])

    chosen = {}
    for section in Section:
        having = [each for each in stretches if any(h.heading and h.heading.section == section for h in each.headings)]
        if best := max(having, key=weight, default=None):
            chosen[best.start] = best
    first = min(chosen)
    opens_with = chosen[first].headings[0].heading
    has_cover = is_document and opens_with is not None and opens_with.section == Section.INCLUSION
    above = [line for line in lines[:first] if line.words]
    is_cut = any(is_other_section(line.words) for line in above) or (has_cover and len(above) > 1)
    kept = (line for start in sorted(chosen) for line in raw[start : chosen[start].end])
    return "\n".join([*(() if is_cut else (line for line in raw[:first] if not _TITLE.match(line))), *kept])


def title_in(text: str) -> str:
    """What follows the label "Title:", which may be wrapped."""
    lines = text[:20_000].split("\n")
    for index, line in enumerate(lines):
        if found := _TITLE.match(line):
            parts = [found[1]] if found[1].strip() else []
            for below in lines[index + 1 : index + 5]:
                is_other = ":" in below or read_heading(below.strip()) or is_other_section(_read(below).words)
                if is_other or (parts and (not below.strip() or len(parts[-1]) < 50)):
                    break
                parts += [below] if below.strip() else []
            return " ".join(" ".join(parts).split())
    return ""


def is_other_section(words: str) -> bool:
    return bool(_OTHER_SECTION.fullmatch(words))


def _read(line: str) -> _Line:
    found = _NUMBERED.fullmatch(" ".join(line.split())) if len(line) <= _LONGEST_HEADING else None
    if not found or _IN_CONTENTS.search(line):
        return _Line(line)
    number, words = found["number"] or "", found["words"].strip("*_")
    heading = read_heading(as_block(words).text) if words else None
    path = tuple(map(int, number.removesuffix(".0").split("."))) if number else ()
    return _Line(words, path, "." in number, len(found["level"]), heading if heading and heading.named else None)


def _stretches(lines: list[_Line]) -> list[_Stretch]:
    stretches: list[_Stretch] = []
    current, item, has_criteria = None, 0, False
    written = [(index, line) for index, line in enumerate(lines) if line.words]
    for place, (index, line) in enumerate(written):
        if line.heading:
            if not current:
                above, before = written[place - 1] if place else (index, line)
                stretches.append(current := _Stretch(above if is_arm_heading(before.words) else index, len(lines)))
            current.headings.append(line)
            item, has_criteria = 0, False
        elif current:
            leads_on = any(below.heading for _, below in written[place + 1 : place + 2])
            is_item = line.number == (item + 1,) and not (line.is_outlined or line.level)
            if has_criteria and not is_item and _ends(line, current.headings, leads_on=leads_on):
                current.end, current = index, None
            item, has_criteria = item + is_item, True
    return stretches


def _ends(line: _Line, headings: list[_Line], *, leads_on: bool) -> bool:
    if is_other_section(line.words):
        return True
    if leads_on or is_arm_heading(line.words):  # the name of the next cohort
        return False
    if line.level:
        return line.level <= min((each.level for each in headings if each.level), default=0)
    opened = next((each.number for each in reversed(headings) if each.number), ())
    depth = len(line.number)
    is_next = 0 < depth <= len(opened) and line.number == (*opened[: depth - 1], opened[depth - 1] + 1)
    is_title = (
        len(line.words.split()) <= 12 and line.words[0].isupper() and not re.search(r"[<>≤≥=]|[.;,]$", line.words)
    )
    return is_next and is_title and (line.is_outlined or (line.words.isupper() and len(line.words) > 8))
