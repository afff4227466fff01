"""Blocks that hold more than one thing: a heading in mid-line, a list on one line, a paragraph of prose."""

import re
from collections.abc import Iterator
from dataclasses import replace

from agent.studies.blocks import Block, as_block
from agent.studies.headings import read_heading
from agent.studies.words import PDQ_LABELS, PDQ_OPENERS

_INLINE_HEADING = re.compile(
    r"(?:^|(?<=\. ))(?:(?:Study|Trial|Subject|Patient|Participant|Key|Main) )?"
    r"(?:In|Ex)clusion (?i:criteria)\.(?= [A-Z])"
    r"|(?:(?:Key|Main|Major|General|KEY|MAIN) )?(?:Non-?)?"
    r"(?:(?:(?:In|Ex)clusion|(?:IN|EX)CLUSION)(?: (?i:criteria)\s?:|s?:| Criteria(?= [A-Z\d-]|\.?$)| CRITERIA\b)"
    r"|(?<=\. )(?:in|ex)clusion criteria\s?:|(?<=\. )(?:In|Ex)clusion criteria (?:are|included?|were|will be)\b:?"
    r"|(?:DISEASE|PATIENT) CHARACTERISTICS:|PRIOR CONCURRENT THERAPY:)"
)
_REFERS = re.compile(r"(?i)(?:\b(?:see|the|of|in|under|to|per|and|or|any|all|other|following|meets?|an?) |[(/])$")
_PDQ_LABEL = re.compile(rf"(?<=\S) (?=(?:{'|'.join(PDQ_LABELS)}):)")
_PDQ_OPENER = re.compile(rf"(?<=[^\s:,(])(?<! OR)(?<! or)(?<! AND)(?<! and) (?=(?:{'|'.join(PDQ_OPENERS)}) )")
_SENTENCE = re.compile(r"(?<=[a-z\d)%]{2}\.)(?<!\bvs\.)(?<!\bSt\.)(?<!\bDr\.)(?<!\bno\.) (?=[A-Z][a-z]* )")
_QUALIFIES = re.compile(
    r"(?i)^(?:however|note|but|this|these|those|such|it|if|except\w*|otherwise|for|in|or|that|alternatively)\b"
    r"|\b(?:allowed|permitted|acceptable|defined|(?:also|still|are|is|be) eligible|may (?:be|participate|enrol+))\b"
)


def separate(blocks: list[Block]) -> list[Block]:
    is_pdq = any(re.search("(?i)(disease|patient) characteristics", block.text[:40]) for block in blocks)
    parts = [item for block in blocks for part in _at_headings(block) for item in _at_markers(part)]
    return [item for part in parts for item in _at_pdq_labels(part)] if is_pdq else parts


def sentences(paragraph: str) -> list[str]:
    """The criteria of a paragraph. A sentence that qualifies the one before stays with it."""
    found: list[str] = []
    for sentence in _SENTENCE.split(paragraph):
        if found and (_QUALIFIES.search(sentence) or _is_open(found[-1])):
            found[-1] += f" {sentence}"
        else:
            found.append(sentence)
    return found


def _is_open(text: str) -> bool:
    return text.count("(") > text.count(")") or "following" in text


def _at_headings(block: Block) -> Iterator[Block]:
    text, start = block.text, 0
    label, colon, rest = text.partition(":")
    heading = read_heading(label + colon)
    if heading and not (heading.scope and _ends_a_criterion(block, label + colon)):
        if not re.search(r"\w", rest):
            yield block
            return
        if heading.scope and block.style:  # the list item holds the whole cohort, and the list goes on after it
            yield from (replace(block, text=label + colon), Block(rest.strip(), block.indent + 2, block.style))
            return
        if heading.named:
            yield replace(block, text=label + colon)
            start = len(label) + 1
    elif not heading and read_heading(text) and len(label.split()) <= 3:  # "Part 1: Inclusion criteria"
        yield block
        return
    for found in _INLINE_HEADING.finditer(text, start):
        before = text[start : found.start()]
        if not _REFERS.search(before[-12:]) and before.count("(") <= before.count(")"):
            yield from _rest(block, before, first=start == 0)
            yield Block(found[0].rstrip(".:") + ":")
            start = found.end()
    yield from _rest(block, text[start:], first=start == 0)


def _ends_a_criterion(block: Block, text: str) -> bool:
    """Whether a line break was lost: "Able to consent Exclusion Criteria:" is not a heading for one cohort."""
    found = _INLINE_HEADING.search(text)
    before = text[: found.start()] if found and found.end() == len(text) else ""
    return len(before.split()) > 6 or bool(block.style and re.search(r" [a-z]|[<>≤≥]|\w{3}\. ", before))


def _rest(block: Block, text: str, *, first: bool) -> Iterator[Block]:
    if re.search(r"\w", text):
        yield replace(block, text=text.strip()) if first else as_block(text.strip(" *_"))


def _at_markers(block: Block) -> list[Block]:
    """A list whose line breaks were lost: "Adults • Consent", or "1. Adults 2. Consent"."""
    parts = re.split(r" [•●▪] ?", block.text)
    if len(parts) == 1 and block.style in ("number", "bracketed"):
        while found := re.search(rf" \(?{len(parts) + 1}[.)] (?=[A-Z])", parts[-1]):
            parts[-1:] = parts[-1][: found.start()], parts[-1][found.end() :]
    indent = block.indent + (2 if parts[0].endswith(":") else 0)
    return [replace(block, text=parts[0]), *(Block(p, indent, block.style or "bullet") for p in parts[1:] if p)]


def _at_pdq_labels(block: Block) -> Iterator[Block]:
    for labelled in _PDQ_LABEL.split(block.text):
        parts: list[str] = []
        for part in _PDQ_OPENER.split(labelled):
            if parts and _is_open(parts[-1]):
                parts[-1] += f" {part}"
            else:
                parts.append(part)
        yield from (replace(block, text=part) for part in parts)
