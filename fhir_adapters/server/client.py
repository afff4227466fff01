"""A signed-in connection to one FHIR server, which sends its token to no other."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Self
from urllib.parse import urlencode, urljoin

import orjson
import requests
from fhirclient.server import FHIRJSONMimeType

from fhir_adapters.server.addresses import base_url, origin, path_of
from fhir_adapters.server.auth import ClientCredentials, StaticToken
from fhir_adapters.server.elements import Resource
from fhir_adapters.server.errors import AccessRefused, ServerUnavailable, UntrustedLink
from fhir_adapters.server.limiter import LocalLimiter, RateLimiter
from fhir_adapters.server.reply import Reply
from fhir_adapters.server.search import Found, search
from fhir_adapters.server.transport import Request, Transport
from fhir_adapters.settings import ServerSettings

__all__ = ["FhirClient", "path_of"]

Headers = Mapping[str, str] | None

LONGEST_WAIT_SECONDS = 600
_REDIRECTS = 5
_TOKENS_TRIED = 3
_LARGEST_REPLY_BYTES = 256 * 2**20
# HAPI answers a repeated search from a cache for a minute, which would hide what was just written.
_HEADERS = {"Accept": FHIRJSONMimeType, "Cache-Control": "no-cache"}


class FhirClient:
    """Safe to share between threads. `reads` and `writes` are the resource types to ask scopes for.

    A 4xx answer is returned for the caller to judge, but for 401 (AccessRefused) and 429, which is retried.
    """

    def __init__(
        self,
        url: str,
        settings: ServerSettings,
        *,
        reads: Iterable[str] = (),
        writes: Iterable[str] = (),
        limiter: RateLimiter | None = None,
        longest_wait: float = LONGEST_WAIT_SECONDS,
    ) -> None:
        self._configured_url = settings.url if settings.has_credentials else ""
        self.settings = settings = settings.for_server(url)
        self.url = settings.url
        self._trusted = {origin(base_url(host)) for host in (self.url, *settings.trusted_hosts)}
        limiter = limiter or LocalLimiter(settings.requests_per_second)
        self._transport = Transport(settings, limiter=limiter, longest_wait=longest_wait)
        self.sign_in = (
            ClientCredentials(settings, self._transport, reads=reads, writes=writes)
            if settings.client_id
            else StaticToken(settings)
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._transport.close()

    def get(self, path: str, params: Mapping[str, str] | None = None, *, headers: Headers = None) -> Reply:
        return self._exchange("GET", f"{path}?{urlencode(params)}" if params else path, headers=headers)

    def post(self, path: str, body: Resource, *, headers: Headers = None, repeatable: bool = False) -> Reply:
        """Unless `repeatable`, it is sent again only when the server has surely not acted on it."""
        return self._exchange("POST", path, body=body, headers=headers, repeatable=repeatable)

    def put(self, path: str, body: Resource, *, headers: Headers = None) -> Reply:
        return self._exchange("PUT", path, body=body, headers=headers)

    def delete(self, path: str) -> Reply:
        return self._exchange("DELETE", path)

    def search(self, resource_type: str, params: Mapping[str, str]) -> Found:
        """Every page of a search. Raises RequestRefused if the server will not run it."""
        params = {**params, "_count": str(self.settings.page_size)}
        return search(self.get, resource_type, params, page_limit=self.settings.page_limit)

    def download(self, url: str, *, with_token: bool) -> Iterator[bytes]:
        """An export's file, in pieces. One that needs no token may lie on any host."""
        headers = {"Accept": "application/fhir+ndjson"}
        request = Request(method="GET", url=self.absolute(url), headers=headers, stream=True)
        with self._follow(request, with_token=with_token) as response:
            try:
                if response.status_code != 200:
                    Reply(response.status_code, response.headers, response.content).checked("send an exported file")
                yield from response.iter_content(2**16)
            except requests.RequestException:
                raise ServerUnavailable("The download of an exported file broke off. Try again.") from None

    def absolute(self, link: str) -> str:
        return _join(self._transport.server.base_uri, link) if link else self.url

    def _exchange(
        self, method: str, path: str, *, body: Resource | None = None, headers: Headers = None, repeatable: bool = True
    ) -> Reply:
        request = Request(
            method=method,
            url=self.absolute(path),
            headers={**_HEADERS, **({"Content-Type": FHIRJSONMimeType} if body else {}), **(headers or {})},
            body=orjson.dumps(body) if body else None,
            repeatable=repeatable,
        )
        response = self._follow(request, with_token=True)
        return Reply(response.status_code, response.headers, response.content)

    def _follow(self, request: Request, *, with_token: bool) -> requests.Response:
        """Send it, and follow redirects. A read may be sent on to another host, such as a file store, but not the token."""
        for _ in range(_REDIRECTS + 1):
            self._check(request.url, with_token=with_token)
            response = self._send_signed(request) if with_token else self._transport.send(partial(replace, request))
            if not response.is_redirect or (request.method != "GET" and response.status_code not in (307, 308)):
                return response
            response.close()
            request = replace(request, url=_join(request.url, response.headers["Location"]))
            if request.method == "GET" and origin(request.url) not in self._trusted:
                with_token = False
        raise UntrustedLink(f"{self.url} keeps redirecting. Check that it is the server's FHIR base URL.")

    def _check(self, url: str, *, with_token: bool) -> None:
        host = origin(url)
        if not host:
            raise UntrustedLink("The FHIR server gave a link that is no web address. Tell its team.")
        loses_tls = self.url.startswith("https:") and host.startswith("http:")
        if host not in self._trusted and (with_token or loses_tls):
            raise UntrustedLink(f"The FHIR server links to {host}. If that is the hospital's, add it to trusted_hosts.")

    def _send_signed(self, request: Request) -> requests.Response:
        token = ""

        def signed() -> Request:
            nonlocal token
            token = self.sign_in.token()
            return (
                replace(request, headers={**request.headers, "Authorization": f"Bearer {token}"}) if token else request
            )

        for _ in range(_TOKENS_TRIED):
            response = self._transport.send(signed)
            if response.status_code != 401:
                return response
            response.close()
            if not self.sign_in.discard(token):
                break
        raise AccessRefused(self._why_refused(had_token=bool(token)))

    def _why_refused(self, *, had_token: bool) -> str:
        if had_token:
            return (
                f"{self.url} refused the token (HTTP 401). Check that it has not expired and is meant for this server."
            )
        if self._configured_url and not self.settings.has_credentials:
            return (
                f"{self.url} wants a sign-in (HTTP 401), but the credentials in the settings are for "
                f"{base_url(self._configured_url)}. Use that URL, or change `url` in the settings."
            )
        return (
            f"{self.url} wants a sign-in (HTTP 401). Set a token, or a client_id with its private_key or client_secret."
        )


def _join(base: str, link: str) -> str:
    try:
        return urljoin(base, link)
    except ValueError:
        return ""
