"""HTTP with timeouts, bounded retries and the site's rate limit, on fhirclient's session."""

import logging
import random
import ssl
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import requests
from fhirclient.server import FHIRServer
from requests.adapters import HTTPAdapter
from urllib3.exceptions import NewConnectionError

from fhir_adapters.server.addresses import origin
from fhir_adapters.server.errors import RetryLater, ServerUnavailable
from fhir_adapters.server.limiter import RateLimiter
from fhir_adapters.server.reply import retry_after
from fhir_adapters.settings import ServerSettings
from model.errors import InputError, TrialsieveError

_CONNECT_SECONDS = 5
_LONGEST_BACKOFF_SECONDS = 30
_CONNECTIONS = 64
_NOT_ACTED_ON = {429, 503}
_MAY_PASS = {408, 500, 502, 504}
# With a Retry-After a 429 is the server pacing us, not failing, so it is put up with for longer.
_PACED_ATTEMPTS = 20

# urllib3 logs whole URLs, even as warnings, and ours name patients.
logging.getLogger("urllib3").setLevel(logging.CRITICAL)


@dataclass(frozen=True, kw_only=True, repr=False)
class Request:
    method: str
    url: str
    headers: Mapping[str, str] = field(default_factory=dict)
    body: bytes | Mapping[str, str] | None = None
    repeatable: bool = True  # whether it does no harm if the server acts on it twice
    stream: bool = False


class _Session(requests.Session):
    def get_redirect_target(self, resp: requests.Response) -> None:
        """Redirects are left to the client, which knows who may be sent the token."""


class Transport:
    def __init__(self, settings: ServerSettings, *, limiter: RateLimiter, longest_wait: float) -> None:
        self._settings = settings
        self._limiter = limiter
        self._longest_wait = longest_wait
        self._reached: set[str] = set()
        self._tls = _tls_options(settings)
        self.server = FHIRServer(None, base_uri=f"{settings.url}/")
        self.server.session = _Session()
        self.server.session.auth = lambda request: request  # or a .netrc entry would replace the token
        for scheme in ("http://", "https://"):
            self.server.session.mount(scheme, HTTPAdapter(pool_maxsize=_CONNECTIONS))

    def send(self, make_request: Callable[[], Request]) -> requests.Response:
        """The first answer that a retry would not improve.

        The request is made anew for each attempt: a token may expire during a wait, and an assertion is good once.
        """
        failures = paced = 0
        while True:
            self._wait(self._limiter.reserve())
            request = make_request()
            host = origin(request.url)
            try:
                response = self._send_once(request)
            except requests.RequestException as error:
                problem, asked = _describe(error), None
                again = self._may_pass(error, request, failures)
            else:
                self._reached.add(host)
                if response.status_code not in _NOT_ACTED_ON | _MAY_PASS:
                    return response
                response.close()
                problem, asked = f"it answers HTTP {response.status_code}", retry_after(response.headers)
                again = request.repeatable or response.status_code in _NOT_ACTED_ON
            if asked is None:
                failures += 1
            else:
                paced += 1
                self._limiter.pause(asked)
            if not again or failures >= self._settings.attempts or paced >= _PACED_ATTEMPTS:
                raise ServerUnavailable(
                    f"Cannot use the server at {host}: {problem}. Check the URL and that it is running, then try again."
                )
            if not asked:
                self.back_off(failures)

    def back_off(self, failures: int) -> None:
        longest = min(self._settings.backoff_seconds * 2 ** (failures - 1), _LONGEST_BACKOFF_SECONDS)
        time.sleep(longest * random.uniform(0.5, 1))

    def close(self) -> None:
        self.server.session.close()

    def _wait(self, seconds: float) -> None:
        if seconds > self._longest_wait:
            raise RetryLater(seconds)
        if seconds > 0:
            time.sleep(seconds)

    def _send_once(self, request: Request) -> requests.Response:
        timeout = self._settings.timeout_seconds
        try:
            return self.server.session.request(
                request.method,
                request.url,
                headers=request.headers,
                data=request.body,
                stream=request.stream,
                timeout=(min(_CONNECT_SECONDS, timeout), timeout),
                allow_redirects=False,
                **self._tls,
            )
        except requests.exceptions.SSLError as error:
            if origin(request.url) in self._reached:
                raise  # a connection that broke, not a matter of trust
            unknown = "CERTIFICATE_VERIFY_FAILED" in str(error)
            raise TrialsieveError(
                f"Cannot trust the certificate of {origin(request.url)}. If a private CA signed it, set ca_bundle."
                if unknown
                else f"Cannot set up TLS with {origin(request.url)}. Check the port, and whether it wants a client_certificate."
            ) from None

    def _may_pass(self, error: requests.RequestException, request: Request, failures: int) -> bool:
        if not request.repeatable and not _never_sent(error):
            return False
        # A host that has never answered most likely has a wrong address, and the user should hear so soon.
        return origin(request.url) in self._reached or (failures < 2 and not isinstance(error, requests.Timeout))


def _never_sent(error: requests.RequestException) -> bool:
    reason = getattr(error.args[0], "reason", None) if error.args else None
    return isinstance(error, requests.ConnectTimeout) or isinstance(reason, NewConnectionError)


def _describe(error: requests.RequestException) -> str:
    """In our own words, because the library's hold the URL."""
    if isinstance(error, requests.Timeout):
        return "it did not answer in time"
    return "no connection could be made" if _never_sent(error) else "the connection broke"


def _tls_options(settings: ServerSettings) -> dict:
    """Arguments for requests. The files are tried here, where a bad one can still be named."""
    options: dict = {}
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if settings.ca_bundle:
        try:
            context.load_verify_locations(settings.ca_bundle)
        except OSError:
            raise InputError(
                f"Cannot read the ca_bundle {settings.ca_bundle}. Give a file of PEM certificates."
            ) from None
        options["verify"] = str(settings.ca_bundle)
    if certificate := settings.client_certificate:
        try:
            context.load_cert_chain(certificate, settings.client_key, password="")
        except OSError:
            raise InputError(
                f"Cannot read the client_certificate {certificate} and its key. Give PEM files, with no passphrase."
            ) from None
        options["cert"] = (str(certificate), str(settings.client_key or certificate))
    return options
