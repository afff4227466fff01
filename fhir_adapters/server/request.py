"""What is asked of a server."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True, kw_only=True, repr=False)
class Request:
    method: str
    url: str
    headers: Mapping[str, str] = field(default_factory=dict)
    body: bytes | Mapping[str, str] | None = None
    repeatable: bool = True  # whether it does no harm if the server acts on it twice
    starts_job: bool = False  # so it is not sent again if no answer comes, though it is after a failure
    stream: bool = False
