"""Ways to make a mock EHR answer differently."""

from tests.mock_ehr import Response


def at(path, response):
    """Always this answer for one path."""
    return lambda request: response if request.path == path else None


def first(*responses, path=""):
    """These answers in turn, and after them the usual ones."""
    waiting = list(responses)
    return lambda request: waiting.pop(0) if waiting and request.path.startswith(path) else None


def page(*resources, next="", **fields):
    links = [{"relation": "next", "url": next}] if next else []
    entries = [{"resource": resource} for resource in resources]
    return Response(200, {"resourceType": "Bundle", "type": "searchset", "link": links, "entry": entries} | fields)


def asked(ehr, path):
    return [request for request in ehr.requests if request.path == path]
