"""The addresses of pages."""

from urllib.parse import quote, unquote, urlencode

from pydantic import BaseModel


def study_path(study_id: str, *rest: object) -> str:
    """An id may hold a slash, and servers and proxies decode %2F before they split a path. So ~ stands for %."""
    encoded = quote(study_id, safe="").replace("~", "%7E") if study_id.strip(".") else study_id.replace(".", "%2E")
    return "/".join(("/studies", encoded.replace("%", "~"), *map(str, rest)))


def study_id_in(segment: str) -> str:
    return unquote(segment.replace("~", "%"))


def query(chosen: BaseModel, **changes: object) -> str:
    """With its question mark, and only what differs from the defaults."""
    defaults = type(chosen)().model_dump()
    values = {name: value for name, value in (chosen.model_dump() | changes).items() if value != defaults.get(name)}
    return f"?{urlencode(values, doseq=True)}" if values else ""
