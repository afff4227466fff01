"""Paging through a search, and knowing whether it was whole."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from urllib.parse import urlencode

from fhir_adapters.resources.paths import objects, text
from fhir_adapters.resources.references import Json, resource_id
from fhir_adapters.server.errors import RetryLater, ServerUnavailable, UntrustedLink, UnusableReply, accepted
from fhir_adapters.server.outcomes import read_outcomes
from fhir_adapters.server.reply import Reply

Params = Mapping[str, str | Sequence[str]]

KEPT_FAILING = "the server kept failing"
_REPEATED_PAGES = 3  # a loop may have a new link each time round
_STARTS = 2  # a search whose pages expired or shifted is run once more


@dataclass(frozen=True, slots=True, repr=False)
class Found:
    resources: tuple[Json, ...] = ()  # of the type that was searched
    included: tuple[Json, ...] = ()
    withheld: tuple[str, ...] = ()  # the kinds of record that this client may not see
    cut_short: tuple[str, ...] = ()  # other reasons why there may be more
    notices: tuple[str, ...] = ()

    @property
    def gaps(self) -> tuple[str, ...]:
        return (*(f"the server withheld {kind}" for kind in self.withheld), *self.cut_short)

    def __add__(self, other: "Found") -> "Found":
        return Found(*(getattr(self, each.name) + getattr(other, each.name) for each in fields(self)))


@dataclass
class _Pages:
    """What one pass over the pages has brought."""

    resource_type: str
    entries: dict[tuple[str, str], Json] = field(default_factory=dict)
    outcomes: list[Json] = field(default_factory=list)
    total: int = 0
    cut_short: str = ""
    may_mend: bool = False
    repeats: int = 0  # pages in a row that held only entries already seen

    def add(self, bundle: Json) -> None:
        if isinstance(total := bundle.get("total"), int):
            self.total = total  # the last page's: Epic counts each page on its own, and records may go meanwhile
        resources = objects(bundle, "entry.resource")
        self.outcomes += [each for each in resources if each.get("resourceType") == "OperationOutcome"]
        entries = {(text(each, "resourceType"), resource_id(each)): each for each in resources}
        entries = {key: each for key, each in entries.items() if key[0] != "OperationOutcome"}
        if entries:
            self.repeats = self.repeats + 1 if entries.keys() <= self.entries.keys() else 0
        self.entries |= entries

    def found(self) -> Found:
        remarks = read_outcomes(self.outcomes)
        return Found(
            resources=tuple(entry for (kind, _), entry in self.entries.items() if kind == self.resource_type),
            included=tuple(entry for (kind, _), entry in self.entries.items() if kind != self.resource_type),
            withheld=remarks.withheld,
            cut_short=(*remarks.errors, self.cut_short) if self.cut_short else remarks.errors,
            notices=remarks.notices,
        )


def search(
    get: Callable[[str], Reply], resource_type: str, params: Params, *, page_limit: int, keep_part: bool
) -> Found:
    passes = []
    for _ in range(_STARTS):
        passes.append(pages := _Pages(resource_type))
        try:
            _read_pages(get, pages, params, page_limit)
        except ServerUnavailable as error:
            if isinstance(error, RetryLater) or not keep_part:
                raise
            return replace(_best(passes).found(), cut_short=(KEPT_FAILING,))
        if not pages.may_mend:
            break
    return _best(passes).found()


def _best(passes: list[_Pages]) -> _Pages:
    return max(passes, key=lambda pages: (not pages.cut_short and bool(pages.entries), len(pages.entries)))


def _read_pages(get: Callable[[str], Reply], pages: _Pages, params: Params, page_limit: int) -> None:
    link = f"{pages.resource_type}?{urlencode(params, doseq=True)}"
    reply = accepted(get(link), f"search {pages.resource_type}")
    if reply.resource.get("resourceType") != "Bundle":
        raise UnusableReply
    followed = {link}
    while True:
        pages.add(reply.resource)
        if not (link := _next_link(reply.resource, pages.resource_type)):
            break
        if link in followed or pages.repeats >= _REPEATED_PAGES:
            pages.cut_short = "the server's pages go round in a loop"
            return
        if len(followed) >= page_limit:
            pages.cut_short = f"the search has more than {page_limit} pages (page_limit)"
            return
        followed.add(link)
        try:
            reply = get(link)
        except UntrustedLink:
            pages.cut_short = "the next page is on a host that is not among the trusted_hosts"
            return
        if not reply.ok or reply.resource.get("resourceType") != "Bundle":
            pages.cut_short, pages.may_mend = f"a later page could not be read ({reply.problem})", True
            return
    if (count := sum(kind == pages.resource_type for kind, _ in pages.entries)) < pages.total:
        pages.cut_short, pages.may_mend = f"the server sent {count} of {pages.total} records", len(followed) > 1


def _next_link(bundle: Json, resource_type: str) -> str:
    link = next((text(link, "url") for link in objects(bundle, "link") if link.get("relation") == "next"), "")
    return resource_type + link if link.startswith("?") else link
