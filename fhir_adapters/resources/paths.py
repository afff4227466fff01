"""Looking into FHIR JSON that may have any shape."""

from collections.abc import Iterator

from fhir_adapters.resources.references import Json


def _walk(element: object, path: list[str]) -> Iterator[object]:
    if isinstance(element, list):
        for item in element:
            yield from _walk(item, path)
    elif not path:
        yield element
    elif isinstance(element, dict):
        yield from _walk(element.get(path[0]), path[1:])


def objects(element: object, path: str) -> list[Json]:
    """The objects at a dotted path, through any lists on the way."""
    return [found for found in _walk(element, path.split(".")) if isinstance(found, dict)]


def texts(element: object, path: str) -> list[str]:
    return [found for found in _walk(element, path.split(".")) if isinstance(found, str) and found]


def text(element: object, path: str) -> str:
    return next(iter(texts(element, path)), "")
