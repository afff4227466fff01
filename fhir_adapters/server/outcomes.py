"""What an OperationOutcome inside a successful answer says about what is missing."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from fhir_adapters.resources.paths import objects, text, texts
from fhir_adapters.resources.references import Json
from fhir_adapters.server.vendors import OUTCOME_CODES

_WITHHOLDING = {"suppressed", "forbidden"}
_CUTTING = {"incomplete", "too-costly", "timeout", "throttled"}
# Epic names the withheld kind of record, which is the one thing that its team needs to hear.
_WITHHELD_KIND = re.compile(r"Client not authorized for (\w+ - [A-Za-z ()/&-]{1,60})\.")


@dataclass(frozen=True, slots=True)
class Remarks:
    withheld: tuple[str, ...]
    errors: tuple[str, ...]
    notices: tuple[str, ...]


def read_outcomes(outcomes: Iterable[Json]) -> Remarks:
    """In our own words: the server's may name a patient."""
    withheld: set[str] = set()
    errors: set[str] = set()
    notices: set[str] = set()
    for issue in objects(list(outcomes), "issue"):
        severity, code = text(issue, "severity"), text(issue, "code")
        known = [OUTCOME_CODES[each] for each in texts(issue, "details.coding.code") if each in OUTCOME_CODES]
        if code in _WITHHOLDING or any(each.withholds for each in known):
            kind = _WITHHELD_KIND.match(text(issue, "diagnostics"))
            withheld.add(kind[1] if kind else "some records")
        elif known:
            notices.update(each.notice for each in known if each.notice)
        elif code in _CUTTING or severity in ("error", "fatal"):
            errors.add("the server reported an error among its results")
        elif severity == "warning" and code != "not-found":
            notices.add("The server added a warning to its results.")
    return Remarks(tuple(sorted(withheld)), tuple(errors), tuple(sorted(notices)))
