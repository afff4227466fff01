"""Signing in: SMART Backend Services, a client secret, or a static token."""

import base64
import re
import threading
import time
import uuid
from collections.abc import Iterable
from dataclasses import dataclass, replace
from urllib.parse import quote_plus

from joserfc import jwt

from fhir_adapters.resources.paths import objects, text, texts
from fhir_adapters.resources.references import Json
from fhir_adapters.resources.types import OPTIONAL_TYPES
from fhir_adapters.server.addresses import origin, resolved
from fhir_adapters.server.errors import AccessRefused
from fhir_adapters.server.keys import Algorithm, algorithm_of, read_key
from fhir_adapters.server.reply import Reply
from fhir_adapters.server.request import Request
from fhir_adapters.server.scopes import readable_types, scopes_for
from fhir_adapters.server.transport import Transport
from fhir_adapters.settings import ServerSettings
from model.errors import InputError, TrialsieveError

_ASSERTION_TYPE = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer"
_ASSERTION_SECONDS = 240  # five minutes at most are allowed, and our clock may be ahead
_USUAL_TOKEN_SECONDS = 300
_RENEW_AT = 0.8  # of a token's life
_RENEWAL_ATTEMPTS = 3
_HEADER_TEXT = re.compile(r"[!-~]+")


class StaticToken:
    """A token from the settings, or none for an open server."""

    granted: tuple[str, ...] = ()

    def __init__(self, settings: ServerSettings) -> None:
        given = settings.token.get_secret_value().strip() if settings.token else ""
        self._token = re.sub(r"(?i)^bearer\s+", "", given)
        if self._token and not _HEADER_TEXT.fullmatch(self._token):
            raise InputError("The token holds a space, a line break or a character outside ASCII. Copy it again.")

    def token(self) -> str:
        return self._token

    def discard(self, token: str) -> bool:
        return False


@dataclass(frozen=True)
class _Endpoint:
    url: str
    scopes: str
    secret_in_form: bool
    algorithms: list[str]  # that it says it can verify


class ClientCredentials:
    """OAuth's client credentials grant. Threads share one token, and one of them renews it."""

    def __init__(
        self, settings: ServerSettings, transport: Transport, *, reads: Iterable[str], writes: Iterable[str]
    ) -> None:
        self.granted: tuple[str, ...] = ()
        self._settings = settings
        self._transport = transport
        self._reads, self._writes = tuple(reads), tuple(writes)
        self._key = read_key(settings.private_key) if settings.private_key else None
        self._endpoint: _Endpoint | None = None
        self._token = ""
        self._renew_at = 0.0
        self._failure: TrialsieveError | None = None
        self._lock = threading.Lock()

    def token(self) -> str:
        known_failure = self._failure
        with self._lock:
            if self._failure and self._failure is not known_failure:
                raise self._failure  # it came while this thread waited, so asking again would only take longer
            if time.monotonic() >= self._renew_at:
                try:
                    self._renew()
                except TrialsieveError as failure:
                    self._failure = failure
                    raise
            return self._token

    def discard(self, token: str) -> bool:
        """Note that the server turned this token down. True if another can be had."""
        with self._lock:
            if token == self._token:
                self._renew_at = 0.0
        return True

    def _renew(self) -> None:
        endpoint = self._endpoint = self._endpoint or self._discover()
        # Epic now and then refuses a renewal with a 400, and grants the same request a moment later.
        for attempt in range(1, _RENEWAL_ATTEMPTS + 1):
            reply = self._transport.send(lambda: self._token_request(endpoint))
            if reply.status != 400 or "invalid_scope" in reply.codes or attempt == _RENEWAL_ATTEMPTS:
                break
            self._transport.back_off(attempt)
        if not reply.ok and "invalid_client" not in reply.codes and not self._settings.scopes:
            endpoint, reply = self._with_fewer_scopes(endpoint, reply)
        token = text(reply.resource, "access_token")
        if not reply.ok or not _HEADER_TEXT.fullmatch(token):
            advice = self._advice(endpoint, reply.codes)
            raise AccessRefused(f"Sign-in at {origin(endpoint.url)} was refused ({reply.problem}). {advice}")
        life = str(reply.resource.get("expires_in"))  # some servers send it as text
        self._renew_at = time.monotonic() + _RENEW_AT * (int(life) if life.isdecimal() else _USUAL_TOKEN_SECONDS)
        self._token = token
        self.granted = tuple(text(reply.resource, "scope").split())

    def _with_fewer_scopes(self, endpoint: _Endpoint, refusal: Reply) -> tuple[_Endpoint, Reply]:
        """Some servers refuse the whole request for one scope that is not registered, and do not say which."""

        def ask(scopes: list[str]) -> tuple[_Endpoint, Reply]:
            fewer = replace(endpoint, scopes=" ".join(scopes))
            return fewer, self._transport.send(lambda: self._token_request(fewer))

        asked = endpoint.scopes.split()
        optional = [scope for scope in asked if readable_types([scope]) & OPTIONAL_TYPES.keys()]
        if not optional:
            return endpoint, refusal
        endpoint, reply = ask([scope for scope in asked if scope not in optional])
        for scope in optional if reply.ok else ():
            wider, answer = ask([*endpoint.scopes.split(), scope])
            if answer.ok:
                endpoint, reply = wider, answer
        if reply.ok:
            self._endpoint = endpoint
        return endpoint, reply

    def _advice(self, endpoint: _Endpoint, codes: list[str]) -> str:
        if "invalid_scope" in codes:
            return f"Ask the EHR team to allow these scopes, or set `scopes` to those allowed: {endpoint.scopes}"
        offered = [each for each in Algorithm if each in endpoint.algorithms]
        if self._key and offered and algorithm_of(self._key) not in offered:
            return f"It takes only {offered[0]}. Register a key made by `trialsieve keys --algorithm {offered[0]}`."
        return "Check client_id, that its key or secret is the one registered, and this machine's clock."

    def _token_request(self, endpoint: _Endpoint) -> Request:
        client, secret = self._settings.client_id, self._settings.client_secret
        form = {"grant_type": "client_credentials", "scope": endpoint.scopes}
        headers = {"Accept": "application/json"}
        if self._key:
            algorithm, now = algorithm_of(self._key).value, int(time.time())
            header = {"alg": algorithm, "typ": "JWT", "kid": self._settings.key_id or self._key.thumbprint()}
            claims = {"iss": client, "sub": client, "aud": endpoint.url, "exp": now + _ASSERTION_SECONDS}
            assertion = jwt.encode(header, claims | {"jti": str(uuid.uuid4())}, self._key, algorithms=[algorithm])
            form |= {"client_assertion_type": _ASSERTION_TYPE, "client_assertion": assertion}
        elif secret and endpoint.secret_in_form:
            form |= {"client_id": client, "client_secret": secret.get_secret_value()}
        elif secret:
            pair = f"{quote_plus(client)}:{quote_plus(secret.get_secret_value())}"
            headers["Authorization"] = f"Basic {base64.b64encode(pair.encode()).decode()}"
        return Request(method="POST", url=endpoint.url, headers=headers, body=form)

    def _discover(self) -> _Endpoint:
        smart = self._get_openly(".well-known/smart-configuration")
        named = self._settings.token_url or text(smart, "token_endpoint") or self._token_url_from_metadata()
        url = resolved(f"{self._settings.url}/", named) if named else ""  # older servers give a relative one
        if not origin(url):
            raise AccessRefused(
                f"{self._settings.url} does not say where to sign in. Check that it is a FHIR base, or set token_url."
            )
        if not self._settings.token_url and self._settings.url.startswith("https:") and url.startswith("http:"):
            raise AccessRefused(
                f"{self._settings.url} names a sign-in address without TLS. Set token_url to the right one."
            )
        capabilities, methods = texts(smart, "capabilities"), texts(smart, "token_endpoint_auth_methods_supported")
        only_v2 = "permission-v2" in capabilities and "permission-v1" not in capabilities
        return _Endpoint(
            url=url,
            scopes=self._settings.scopes or " ".join(scopes_for(self._reads, self._writes, v2=only_v2)),
            secret_in_form="client_secret_post" in methods and "client_secret_basic" not in methods,
            algorithms=texts(smart, "token_endpoint_auth_signing_alg_values_supported"),
        )

    def _token_url_from_metadata(self) -> str:
        """Where servers older than SMART 2 publish it."""
        uris = objects(self._get_openly("metadata"), "rest.security.extension.extension")
        return next((text(uri, "valueUri") for uri in uris if uri.get("url") == "token"), "")

    def _get_openly(self, path: str) -> Json:
        headers = {"Accept": "application/json, application/fhir+json"}
        request = Request(method="GET", url=f"{self._settings.url}/{path}", headers=headers)
        return self._transport.send(lambda: request).resource
