"""Blocks sorted under their headings."""

from dataclasses import dataclass, field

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
    runs = [Run(None)]
    aside: tuple[Block, Run] | None = None  # a heading that is itself a list item, and the run that it interrupts
    for block, following in zip(blocks, [*blocks[1:], None], strict=False):
        if aside and block.indent <= aside[0].indent:
            runs.append(Run(aside[1].section, scope=aside[1].scope))
            aside = None
        current, heading = runs[-1], read_heading(block.text)
        if heading is None or not _opens_section(heading, block, current):
            current.blocks.append(block)
            continue
        if heading.scope and block.style and following and following.indent > block.indent + 1:
            aside = (block, current)
        # "Patients must meet all of the following:" under a cohort's heading is still about that cohort.
        restates = (
            not heading.scope and (not current.blocks or not heading.named) and heading.section == current.section
        )
        runs.append(Run(heading.section, block.text, current.scope if restates else heading.scope))
    runs = [run for run in runs if run.blocks]
    _name_repeats(runs)
    _drop_sole_scope(runs)
    return runs


def _opens_section(heading: Heading, block: Block, current: Run) -> bool:
    nested = any(above.style and above.indent + 1 < block.indent for above in current.blocks[-30:])
    if heading.named:
        return not nested or "criteria" in words_of(block.text)
    # As a list item, "Must not have:" leads a criterion of its own, and the list goes on after it.
    return (
        not nested
        and (not block.style or not current.blocks)
        and not (block.style and heading.section != current.section)
    )


def _name_repeats(runs: list[Run]) -> None:
    """The same pair of headings, over and over, is one pair for each cohort. Its name stands just above the pair."""
    starts = [
        index
        for index, (run, after) in enumerate(zip(runs, runs[1:], strict=False))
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
