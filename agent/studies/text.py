"""Eligibility text, from a registry or a protocol, split into criteria with none of its words lost."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import replace

from agent.studies.blocks import as_block, read_blocks
from agent.studies.headings import read_heading
from agent.studies.limits import MAX_DOCUMENT_LINES, checked, refuse_long_text
from agent.studies.outline import Item, is_field, is_topic, outline
from agent.studies.paged import rejoined, unpaged
from agent.studies.protocol import eligibility_section, title_in
from agent.studies.run_ons import sentences, separate
from agent.studies.sections import Run, read_runs
from agent.studies.words import APPENDED_LIMIT, PDQ_LABELS
from model.errors import InputError
from model.plan.arms import arms_named, is_arm_heading
from model.study import Criterion, Section, Study

_EXCLUDES = re.compile(r"(?i)\b(excluded|ineligible|not (be )?eligible|exclusions? (criteria )?(are|were|included?))\b")
_NO_VALUE = re.compile(r"(?i)not specified|see\b|none\b|not applicable|(not )?(allowed|permitted)\W*$")
_GOES_ON = re.compile(r"(?i)\b(of|to|for|ha(ve|s|d)|be|is|are|who|in|prior|(prior|concurrent) (chemo|radio|surg)\w+)$")
_GROUP_NOUN = re.compile(r"(?i)\b(criteria|characteristics|assessments|medical conditions)$")
_LINK = re.compile(r"(?i)[;,]? (and/or|and|or),?$")


def read_text(text: str, *, id: str, title: str = "") -> Study:
    """Pasted protocol text. Lines above its first heading are its title, if they are few and it has none."""
    refuse_long_text(text)
    text = unpaged(text)
    return _study(eligibility_section(text, is_document=False), id, title or title_in(text))


def read_document(text: str, *, id: str) -> Study:
    """The text of a Word or PDF file, which may be a whole protocol."""
    if text.count("\n") > MAX_DOCUMENT_LINES:
        raise InputError(f"It has more than {MAX_DOCUMENT_LINES:,} lines. Give only the eligibility section.")
    text = unpaged(text)
    if not any((heading := read_heading(as_block(line).text)) and heading.named for line in text.split("\n")):
        raise InputError("It has no heading such as 'Inclusion criteria'. Add one, or paste the criteria as text.")
    return _study(textwrap.dedent(eligibility_section(text, is_document=True)), id, title_in(text))


def _study(text: str, id: str, title: str) -> Study:
    refuse_long_text(text)
    runs = _runs(rejoined(text))
    if len(runs) > 1 and runs[0].section is None and len(runs[0].blocks) == 1 and not runs[0].blocks[0].style:
        title = title or runs.pop(0).blocks[0].text.strip("#* ")
    if not any(run.section or any(block.style for block in run.blocks) for run in runs):
        raise InputError(
            "The text holds no study: it has no list of criteria. Put them under the headings "
            "'Inclusion criteria:' and 'Exclusion criteria:'."
        )
    return checked(Study(id=id, title=title, criteria=_criteria(runs)))


def split_criteria(text: str) -> tuple[Criterion, ...]:
    """Inclusions, then exclusions, each in the order of the text."""
    return _criteria(_runs(text))


def _runs(text: str) -> list[Run]:
    refuse_long_text(text)
    blocks = separate(read_blocks(text))
    limits = [block for block in blocks if not block.style and APPENDED_LIMIT.fullmatch(block.text)]
    runs = read_runs([block for block in blocks if block not in limits])
    return [*runs, *(Run(Section.INCLUSION, blocks=[limit]) for limit in dict.fromkeys(limits))]


def _criteria(runs: list[Run]) -> tuple[Criterion, ...]:
    criteria = []
    for run in runs:
        items = _joined(list(_ungrouped(outline(run.blocks))), run.section)
        if run.scope:
            items = [Item(run.scope.rstrip(": ") + ":", children=items)]
        for item in (each for whole in items for each in _by_arm(whole, run.section)):
            is_prose = not item.style and not item.children
            for text in sentences(item.text) if is_prose else ["\n".join(item.lines())]:
                criteria.append(Criterion(run.section or _section_of(text), text))
    return tuple(sorted(criteria, key=lambda criterion: criterion.section == Section.EXCLUSION))


def _by_arm(item: Item, section: Section | None) -> list[Item]:
    """Each item under an arm's heading is a criterion of its own, and begins with the arm's name."""
    if not (item.children and is_arm_heading(item.text)):
        return [item]
    lead = item.text.rstrip(": ")
    own = [replace(child, text=f"{lead}: {child.text}", style="arm") for child in _joined(item.children, section)]
    return own if all(arms_named("\n".join(each.lines())) for each in own) else [item]


def _section_of(text: str) -> Section:
    """Under no heading, a criterion is an inclusion unless its first sentence says otherwise."""
    return Section.EXCLUSION if _EXCLUDES.search(re.split(r"\. |[\n;(]", text)[0]) else Section.INCLUSION


def _ungrouped(items: list[Item]) -> Iterator[Item]:
    for item in items:
        label = item.text.strip(": -")
        if is_field(label) and len(item.children) == 1:
            yield replace(item.children[0], text=f"{label}: {item.children[0].text}")
        elif _only_groups(item, label):
            for child in _ungrouped(item.children):
                yield replace(child, text=f"{label}: {child.text}") if _NO_VALUE.match(child.text) else child
        else:
            yield item


def _only_groups(item: Item, label: str) -> bool:
    """Topic words can also make a criterion ("Prior chemotherapy"), or begin one that each item ends ("History of")."""
    if not is_topic(label) or _GOES_ON.search(label):
        return False
    if not item.children:
        return not item.style and (item.text.endswith(":") or label == "Key")
    return not item.style or bool(_GROUP_NOUN.search(label)) or (item.text.endswith(":") and label in PDQ_LABELS)


def _joined(items: list[Item], section: Section | None) -> list[Item]:
    """Inclusions with "or" between them are one criterion, and so are exclusions with "AND" between them."""
    # In a list of exclusions, a lower-case "and" before the last is only grammar.
    lead, word = (
        ("All of the following:", "AND") if section == Section.EXCLUSION else ("One of the following:", "(?i:or)")
    )
    groups: list[list[Item]] = []
    linked = False
    for item in items:
        if groups and (linked or re.match(rf"{word}\b", item.text)):
            groups[-1].append(item)
        else:
            groups.append([item])
        linked = bool(re.search(rf"\b{word}[,:]?$", item.lines()[-1]))
        item.last.text = _LINK.sub("", item.last.text)
    return [group[0] if len(group) == 1 else Item(lead, children=group) for group in groups]
