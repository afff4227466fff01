"""Server addresses, in a form that can be compared."""

from ipaddress import ip_address
from urllib.parse import quote, urljoin, urlsplit

from model.errors import InputError

_DEFAULT_PORTS = {"http": 80, "https": 443}


def origin(url: str) -> str:
    """Scheme, host and port, or "" if this is no web address.

    It uses the parser that makes the connection, so that the two cannot disagree on the host.
    """
    from urllib3.exceptions import LocationParseError
    from urllib3.util import parse_url

    try:
        parts = parse_url(url)
    except LocationParseError:
        return ""
    if parts.scheme not in _DEFAULT_PORTS or not parts.host or parts.auth:
        return ""
    port = "" if parts.port in (None, _DEFAULT_PORTS[parts.scheme]) else f":{parts.port}"
    return f"{parts.scheme}://{parts.host}{port}"


def is_loopback(url: str) -> bool:
    host = urlsplit(origin(url)).hostname or ""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def is_in_the_clear(url: str) -> bool:
    """Whether what is sent there would leave this machine unencrypted."""
    return origin(url).startswith("http:") and not is_loopback(url)


def base_url(url: str) -> str:
    """A server's address as the user gave it, in one spelling and with no final slash."""
    from urllib3.util import parse_url

    url = url.strip()
    if not origin(url) or parse_url(url).query:
        # The text is not repeated, as it may hold a password.
        raise InputError(
            "A server's address is not usable. Give its FHIR base URL, such as https://ehr.example.org/fhir/R4, "
            "with no user name, password or query."
        )
    return origin(url) + (parse_url(url).path or "").rstrip("/")


def resolved(base: str, link: str) -> str:
    """A link as an absolute URL, or "" if it cannot be one."""
    try:
        return urljoin(base, link)
    except ValueError:
        return ""


def path_of(resource_type: str, resource_id: str) -> str:
    """The relative URL of a resource. Whatever the id holds, it stays an id."""
    if resource_id in (".", ".."):  # these would step out of the path, even if escaped once
        resource_id = resource_id.replace(".", "%2E")
    return f"{resource_type}/{quote(resource_id, safe='')}"
