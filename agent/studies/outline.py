"""The blocks of one section as a tree, from their indents, their markers and their lead lines."""

import re
from dataclasses import dataclass, field

from agent.studies.blocks import Block
from agent.studies.headings import is_for_everyone, words_of
from agent.studies.words import FIELDS
from model.errors import InputError

MAX_DEPTH = 20

_COHORT = re.compile(r"(?i)\b(cohorts?|arms?|parts?|groups?|phase|strat(um|a)|sub-?study|controls?|donors?|only)\b")
_NOTE = re.compile(r"(?i)[*(\[]*(notes?|n\.?b\.?|exceptions?|except|however|unless)\b")
_LONE_LINK = re.compile(r"(?i)\W*(or|and|and/or)\W*")
_SAYS_MORE = frozenset(
    ("any", "one", "either", "not", "non", "none", "cannot", "with", "eligible", "ineligible", "excluded", "following")
)
_MEASURE = re.compile(r"[<>≤≥=]|\d")
# These begin a criterion of their own, so they end a list whose items are not indented.
_NEW_TOPIC = re.compile(
    r"(?i)\b(must|consent|years (of age|old)|ECOG|Karnofsky|performance status|life expectancy|pregnan\w+"
    r"|child-?bearing|contracepti\w+)\b|^(aged?|able|ability|willing\w*|unable|inability|adequate|males?|men)\b"
)


@dataclass(slots=True)
class Item:
    text: str
    indent: int = 0
    style: str = ""
    children: list["Item"] = field(default_factory=list)

    @property
    def last(self) -> "Item":
        """The item of its last line."""
        return self.children[-1].last if self.children else self

    def lines(self, depth: int = 0) -> list[str]:
        own = f"{'  ' * (depth - 1)}- {self.text}" if depth else self.text
        return [own, *(line for child in self.children for line in child.lines(depth + 1))]


def outline(blocks: list[Block]) -> list[Item]:
    root = Item("", indent=-9)
    path = [root]
    for block in blocks:
        if root.children and (link := _LONE_LINK.fullmatch(block.text)):
            root.last.text += f" {link[1].upper()}"
            continue
        while len(path) > 1 and not _holds(path, block):
            path.pop()
        parent = path[-1]
        if _NOTE.match(block.text) and parent.children and not is_lead(block.text):
            parent.last.text += f" {block.text}"
        elif not block.style and parent.style and not (parent.children or is_lead(parent.text) or is_lead(block.text)):
            parent.text += f" {block.text}"  # a further paragraph of the same item
        else:
            parent.children.append(Item(block.text, block.indent, block.style))
            path.append(parent.children[-1])
        if len(path) > MAX_DEPTH:
            raise InputError(f"The criteria are nested more than {MAX_DEPTH} deep. Check the text's indentation.")
    return _gather(root.children)


def is_lead(text: str) -> bool:
    return text.endswith(":") or bool(
        re.search(r"(?i)\b(the following( \w+){0,2}|as follows|below|either)[.;]?$", text)
    )


def is_topic(text: str) -> bool:
    """A heading such as "Hepatic" or "Prior/Concomitant Therapy", which only groups what is under it."""
    words = words_of(text)
    return len(words) <= 7 and is_for_everyone(words) and not _SAYS_MORE.intersection(words)


def is_field(text: str) -> bool:
    return " ".join(words_of(text)) in FIELDS


def _holds(path: list[Item], block: Block) -> bool:
    """Whether the block belongs under the last item of the path."""
    item = path[-1]
    deeper = block.indent > item.indent + 1  # numbers are aligned right: "9." stands one further in than "10."
    if not item.style:  # the registry indents every list, so under a paragraph only the words tell
        short = len(item.text.split()) <= 8 and not item.text.endswith(".")
        titles = short and (is_topic(item.text) or is_field(item.text) or bool(_COHORT.search(item.text)))
        if block.style:
            return block.indent >= item.indent and (is_lead(item.text) or titles)
        return deeper and is_lead(item.text)
    if deeper or not block.style or block.indent < item.indent - 1:
        return deeper
    styles = {above.style for above in path if abs(above.indent - block.indent) <= 1}
    if block.style in styles or (block.style == "roman" and item.style == "letter" and len(path[-2].children) >= 8):
        return False
    return (
        is_lead(item.text)
        or (item.style != "bullet" and block.style in ("letter", "roman", "ring", "bullet"))
        or block.style == "ring"
    )


def _gather(items: list[Item]) -> list[Item]:
    """Put flat items under the lead line before them.

    Where the list's end is unclear it runs long: an alternative read as a requirement would lose patients.
    """
    gathered: list[Item] = []
    lead: Item | None = None
    for item in items:
        item.children = _gather(item.children)
        if lead and _belongs(lead, item):
            lead.children.append(item)
        else:
            gathered.append(item)
            lead = item if is_lead(item.text) and not item.children else None
    return gathered


def _belongs(lead: Item, item: Item) -> bool:
    if not lead.children:
        return not (is_lead(item.text) and not item.children)
    first, last = lead.children[0].text, lead.children[-1].text
    if re.search(r"(?i)\b(or|and)$", last) or re.match(r"(?i)(or|and)\b", item.text):
        return True
    if is_lead(item.text) or item.style != lead.children[0].style:
        return False
    if not lead.style and _COHORT.search(lead.text):
        return True
    if (first[0].islower() and item.text[0].isupper()) or (last.endswith(".") and not first.endswith(".")):
        return False
    if re.search(r"(?i)\b(function|laboratory|values)\b", lead.text) and not _MEASURE.search(item.text):
        return False
    return bool(_NEW_TOPIC.search(first)) or not _NEW_TOPIC.search(item.text)
