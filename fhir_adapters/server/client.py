"""A signed-in connection to one FHIR server, which sends its token to no other."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Self
from urllib.parse import urlencode

import orjson

from fhir_adapters.resources.references import Json
from fhir_adapters.server.addresses import base_url, origin, resolved
from fhir_adapters.server.errors import AccessRefused, UntrustedLink, accepted
from fhir_adapters.server.limiter import LocalLimiter, RateLimiter
from fhir_adapters.server.reply import FHIR_JSON, Reply
from fhir_adapters.server.request import Request
from fhir_adapters.server.search import Found, Params, search
from fhir_adapters.settings import ServerSettings

Headers = Mapping[str, str] | None

LONGEST_WAIT_SECONDS = 600
_REDIRECTS = 5
_MOVED = {301, 302, 303}
_MOVED_WITH_METHOD = {307, 308}
_TOKENS_TRIED = 4
# HAPI answers a repeated search from a cache for a minute, which would hide what was just written.
_HEADERS = {"Accept": FHIR_JSON, "Cache-Control": "no-cache"}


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
        # Their libraries are slow to import, and many commands that name this class reach no server.
        from fhir_adapters.server.auth import ClientCredentials, StaticToken
        from fhir_adapters.server.transport import Transport

        self._configured_url = settings.url if settings.has_credentials else ""
        self.settings = settings = settings.for_server(url)
        self.url = settings.url
        self._trusted = {origin(base_url(host)) for host in (self.url, *settings.trusted_hosts)}
        if not settings.has_credentials:  # a server on this machine may call itself by either name
            self._trusted.add(origin(self.url.replace("//localhost:", "//127.0.0.1:")))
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

    def get_openly(self, url: str, *, headers: Mapping[str, str]) -> Reply:
        """With no token, so it may be on any host."""
        return self._follow(Request(method="GET", url=url, headers=headers), with_token=False)

    def get(self, path: str, params: Mapping[str, str] | None = None, *, headers: Headers = None) -> Reply:
        return self._exchange("GET", f"{path}?{urlencode(params)}" if params else path, headers=headers)

    def post(self, path: str, body: Json, *, headers: Headers = None, repeatable: bool = False) -> Reply:
        """Unless `repeatable`, it is sent again only when the server has surely not acted on it."""
        return self._exchange("POST", path, body=body, headers=headers, repeatable=repeatable)

    def put(self, path: str, body: Json, *, headers: Headers = None) -> Reply:
        return self._exchange("PUT", path, body=body, headers=headers)

    def delete(self, path: str) -> Reply:
        return self._exchange("DELETE", path)

    def start_job(self, path: str, body: Json | None = None) -> Reply:
        """Asks for an answer later, by POST if there is a body. Raises JobUnconfirmed if it may have begun."""
        method, headers = "POST" if body else "GET", {"Prefer": "respond-async"}
        return self._exchange(method, path, body=body, headers=headers, starts_job=True)

    def search(self, resource_type: str, params: Params, *, keep_part: bool = False) -> Found:
        """Every page of a search. Raises RequestRefused if the server will not run it.

        With `keep_part`, a server that keeps failing cuts the search short, and nothing is raised for it.
        """
        params = {**params, "_count": str(self.settings.page_size)}
        return search(self.get, resource_type, params, page_limit=self.settings.page_limit, keep_part=keep_part)

    def download(self, url: str, *, with_token: bool) -> Iterable[bytes]:
        """An export's file, in pieces. One that needs no token may lie on any host."""
        headers = {"Accept": "application/fhir+ndjson"}
        request = Request(method="GET", url=self.absolute(url), headers=headers, stream=True)
        return accepted(self._follow(request, with_token=with_token), "send an exported file").pieces

    def absolute(self, link: str) -> str:
        return resolved(self._transport.server.base_uri, link) if link else self.url

    def _exchange(
        self,
        method: str,
        path: str,
        *,
        body: Json | None = None,
        headers: Headers = None,
        repeatable: bool = True,
        starts_job: bool = False,
    ) -> Reply:
        request = Request(
            method=method,
            url=self.absolute(path),
            headers={**_HEADERS, **({"Content-Type": FHIR_JSON} if body else {}), **(headers or {})},
            body=orjson.dumps(body) if body else None,
            repeatable=repeatable,
            starts_job=starts_job,
        )
        return self._follow(request, with_token=True)

    def _follow(self, request: Request, *, with_token: bool) -> Reply:
        """A read may be redirected to another host, such as a file store, but the token does not go with it."""
        is_read = request.method == "GET"
        redirects = _MOVED | _MOVED_WITH_METHOD if is_read else _MOVED_WITH_METHOD
        for _ in range(_REDIRECTS + 1):
            self._check(request.url, with_token=with_token)
            reply = self._send(request, with_token=with_token)
            if reply.status not in redirects or "Location" not in reply.headers:
                return reply
            request = replace(request, url=resolved(request.url, reply.headers["Location"]))
            if is_read and origin(request.url) not in self._trusted:
                with_token = False
        raise UntrustedLink(f"{self.url} keeps redirecting. Check that it is the server's FHIR base URL.")

    def _check(self, url: str, *, with_token: bool) -> None:
        host = origin(url)
        if not host:
            raise UntrustedLink("The FHIR server gave a link that is no web address. Tell its team.")
        loses_tls = self.url.startswith("https:") and host.startswith("http:")
        if host not in self._trusted and (with_token or loses_tls):
            raise UntrustedLink(f"The FHIR server links to {host}. If that is the hospital's, add it to trusted_hosts.")

    def _send(self, request: Request, *, with_token: bool) -> Reply:
        if not with_token:
            return self._transport.send(lambda: request)
        token = ""

        def signed() -> Request:
            nonlocal token
            token = self.sign_in.token()
            bearer = {"Authorization": f"Bearer {token}"} if token else {}
            return replace(request, headers={**request.headers, **bearer})

        for _ in range(_TOKENS_TRIED):
            reply = self._transport.send(signed)
            if reply.status != 401:
                return reply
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
