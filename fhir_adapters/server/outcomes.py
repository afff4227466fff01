"""What an OperationOutcome inside a successful answer says about what is missing."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from fhir_adapters.server.elements import Resource, objects, text, texts
from fhir_adapters.server.vendors import OUTCOME_CODES

_LOSSES = {"suppressed", "incomplete", "too-costly", "timeout", "forbidden", "throttled"}
# Epic names the withheld kind of record, which is the one thing that its team needs to hear.
_WITHHELD_KIND = re.compile(r"Client not authorized for (\w+ - [A-Za-z ()/&-]{1,60})\.")


@dataclass(frozen=True, slots=True)
class Remarks:
    gaps: tuple[str, ...] = ()
    notices: tuple[str, ...] = ()


def read_outcomes(outcomes: Iterable[Resource]) -> Remarks:
    """In our own words: the server's may name a patient."""
    gaps, notices = [], []
    for issue in objects(list(outcomes), "issue"):
        known = next(
            (OUTCOME_CODES[code] for code in texts(issue, "details.coding.code") if code in OUTCOME_CODES), None
        )
        severity, code = text(issue, "severity"), text(issue, "code")
        if known is None:
            if code in _LOSSES:
                gaps.append(f"the server left records out ({code})")
            elif severity in ("error", "fatal"):
                gaps.append("the server reported an error among the results")
            elif severity == "warning" and code != "not-found":
                notices.append("the server added a warning to its results")
        elif known.gap:
            kind = _WITHHELD_KIND.match(text(issue, "diagnostics"))
            gaps.append(f"{known.gap}: {kind[1]}" if kind else known.gap)
        elif known.notice:
            notices.append(known.notice)
    return Remarks(tuple(dict.fromkeys(gaps)), tuple(dict.fromkeys(notices)))
