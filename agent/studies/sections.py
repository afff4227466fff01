"""Blocks sorted under their headings."""

from dataclasses import dataclass, field
from itertools import pairwise

from agent.studies.blocks import Block
from agent.studies.headings import Heading, read_heading, words_of
from agent.studies.words import STOCK
from model.study import Section


@dataclass(slots=True)
class Run:
    """A heading and the blocks up to the next."""

    section: Section | None  # None before the first heading
    title: str = ""
    scope: str = ""
    blocks: list[Block] = field(default_factory=list)


def read_runs(blocks: list[Block]) -> list[Run]:
    headings = [read_heading(block.text) for block in blocks]
    last_named = max((index for index, heading in enumerate(headings) if heading and heading.named), default=-1)
    runs = [Run(None)]
    aside: tuple[Block, Run] | None = None  # a heading that holds only for its own list, and the run that it interrupts
    for index, (block, heading) in enumerate(zip(blocks, headings, strict=True)):
        if aside and _ends_aside(aside[0], block, runs[-1]):
            runs.append(Run(aside[1].section, scope=aside[1].scope))
            aside = None
        current = runs[-1]
        if heading is None or not _opens_section(heading, block, current):
            current.blocks.append(block)
            continue
        is_parent = block.style and any(below.indent > block.indent + 1 for below in blocks[index + 1 : index + 2])
        interrupts = (
            not heading.named and index < last_named and current.blocks and heading.section == Section.EXCLUSION
        )
        aside = (block, current) if (heading.scope and is_parent) or interrupts else None
        # "Patients must meet all of the following:" under a cohort's heading is still about that cohort.
        repeats = heading.section == current.section and not current.blocks
        restates = not heading.scope and (repeats or not heading.named)
        if not restates:
            _keep_empty_scope(current)
        runs.append(Run(heading.section, block.text, current.scope if restates else heading.scope))
    _keep_empty_scope(runs[-1])
    runs = [run for run in runs if run.blocks]
    _name_repeats(runs)
    _drop_sole_scope(runs)
    return runs


def _keep_empty_scope(run: Run) -> None:
    """It headed nothing, so its words are all it has."""
    if run.scope and not run.blocks:
        run.blocks, run.scope = [Block(run.scope)], ""


def _ends_aside(opening: Block, block: Block, run: Run) -> bool:
    if block.indent > opening.indent:
        return False
    return bool(opening.style) or (not block.style and any(above.style for above in run.blocks[:1]))


def _opens_section(heading: Heading, block: Block, current: Run) -> bool:
    nested = any(above.style and above.indent + 1 < block.indent for above in current.blocks[-30:])
    if heading.named:
        return not nested or "criteria" in words_of(block.text)
    if nested:
        return False
    if block.style:  # as a list item, "Must not have:" leads a criterion of its own, and the list goes on after it
        return not current.blocks and heading.section == (current.section or heading.section)
    # Among exclusions, "The following are eligible:" lists exceptions, which nobody is required to meet.
    is_exception = (current.section, heading.section) == (Section.EXCLUSION, Section.INCLUSION)
    return not is_exception or "must" in words_of(block.text)


def _name_repeats(runs: list[Run]) -> None:
    """The same pair of headings, over and over, is one pair for each cohort. Its name stands just above the pair."""
    starts = [
        index
        for index, (run, after) in enumerate(pairwise(runs))
        if (run.section, after.section) == (Section.INCLUSION, Section.EXCLUSION) and not run.scope and not after.scope
    ]
    if len(starts) < 2 or len({tuple(words_of(runs[index].title)) for index in starts}) > 1:
        return
    for number, index in enumerate(starts, 1):
        above = runs[index - 1].blocks if index else []
        name = above.pop().text.rstrip(":") if above and _names_cohort(above) else f"Group {number}"
        runs[index].scope = runs[index + 1].scope = f"{name}:"


def _names_cohort(blocks: list[Block]) -> bool:
    return len(blocks[-1].text.split()) <= 12 and (len(blocks) == 1 or not blocks[-1].style)


def _drop_sole_scope(runs: list[Run]) -> None:
    """Both "Inclusion criteria for adults" and its twin, with no other cohort, apply to everyone."""
    headed = [run for run in runs if run.section]
    scopes = {frozenset(words_of(run.scope)) - STOCK for run in headed}
    if len(scopes) == 1 and len(headed) == 2 and headed[0].section != headed[1].section:
        for run in headed:
            run.scope = ""
