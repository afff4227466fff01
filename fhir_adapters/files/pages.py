"""Saved pages of searches, and whether any page is missing among them."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from urllib.parse import unquote

from fhir_adapters.files.damage import Damage
from fhir_adapters.resources.paths import objects, text
from fhir_adapters.resources.references import Json, subject_of
from fhir_adapters.resources.types import PARTS, SHARED_TYPES

_MISSING = "a page of a saved search is missing"


@dataclass(frozen=True, slots=True)
class Page:
    own_link: str
    next_link: str
    total: int
    count: int
    first: str  # tells two pages with no links apart
    kind: str  # the type of its records, if they have only one
    subject: str  # likewise


@dataclass
class Matches:
    """What a Bundle's entries hold, less what the server added to its results."""

    keys: list[str] = field(default_factory=list)
    kinds: set[str] = field(default_factory=set)
    subjects: set[str] = field(default_factory=set)

    def add(self, entry: Json, resource: Json) -> None:
        kind = resource["resourceType"]
        if kind != "OperationOutcome" and text(entry, "search.mode") != "include":
            self.keys.append(f"{kind}/{resource['id']}")
            if kind not in SHARED_TYPES:
                self.kinds.add(kind)
                self.subjects.add(subject_of(resource))

    def page(self, bundle: Json) -> Page:
        links = {text(link, "relation"): _comparable(text(link, "url")) for link in objects(bundle, "link")}
        kind, subject = (next(iter(each)) if len(each) == 1 else "" for each in (self.kinds, self.subjects))
        return Page(
            own_link=links.get("self", ""),
            next_link=links.get("next", ""),
            total=total if isinstance(total := bundle.get("total"), int) else 0,
            count=len(self.keys),
            first=min(self.keys, default=""),
            kind=kind,
            subject="" if kind == "Patient" else subject,
        )


def missing_pages(pages: Collection[Page]) -> Iterator[tuple[Page, Damage]]:
    """A page's own link need not be the one that led to it, so the totals are asked too."""
    saved = {page.own_link for page in pages}
    last = [page for page in pages if not page.next_link]
    ended, unnamed = {page.total for page in last}, {page.kind for page in last if not page.own_link}
    counted: Counter[int] = Counter()
    for page in pages:
        counted[page.total] += page.count
    for page in pages:
        if page.next_link and page.next_link in saved:
            continue
        if page.total > page.count > 0:
            is_whole = page.total in ended and counted[page.total] >= page.total
        else:  # no total, or one for each page
            is_whole = not page.next_link or page.kind in unnamed
        if not is_whole and page.kind in ("", *PARTS):
            yield page, Damage(_MISSING, page.kind, page.subject)


def _comparable(link: str) -> str:
    """A proxy changes the host, and a server the order of the parameters."""
    path, _, query = link.partition("?")
    return "&".join(sorted(unquote(query).split("&"))) or path
