"""What a server answered."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import cached_property

import orjson

from fhir_adapters.resources.paths import texts
from fhir_adapters.resources.references import Json

FHIR_JSON = "application/fhir+json"

_PLAIN_CODE = re.compile(r"[a-z_-]{1,40}")


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The wait in seconds that a Retry-After header asks for, whether as a number or as a date."""
    asked = headers.get("Retry-After", "").strip()
    if re.fullmatch(r"\d{1,9}(\.\d+)?", asked, re.ASCII):
        return float(asked)
    try:
        # Against the server's own clock, if it tells it.
        now = parsedate_to_datetime(headers["Date"]) if "Date" in headers else datetime.now(UTC)
        return max(0.0, (parsedate_to_datetime(asked) - now).total_seconds())
    except (TypeError, ValueError, OverflowError):
        return None


@dataclass(frozen=True)
class Reply:
    status: int
    headers: Mapping[str, str] = field(repr=False)
    content: bytes = field(default=b"", repr=False)
    pieces: Iterable[bytes] = field(default=(), repr=False)  # in place of content, for a download

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    @cached_property
    def resource(self) -> Json:
        """The body, or {} if it is no JSON object."""
        try:
            body = orjson.loads(self.content.decode("utf-8-sig"))
        except ValueError:
            return {}
        return body if isinstance(body, dict) else {}

    @property
    def codes(self) -> list[str]:
        """FHIR's issue types, or OAuth's error code."""
        named = texts(self.resource, "issue.code") + texts(self.resource, "error")
        return [code for code in dict.fromkeys(named) if _PLAIN_CODE.fullmatch(code)]

    @property
    def problem(self) -> str:
        """Codes only: a server's own words often repeat the request, and so name the patient."""
        return ", ".join([f"HTTP {self.status}", *self.codes])
