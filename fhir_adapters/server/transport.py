"""HTTP with timeouts, bounded retries and the site's rate limit, on fhirclient's session."""

import io
import logging
import random
import ssl
import threading
from collections.abc import Callable, Iterator
from functools import lru_cache

import requests
from fhirclient.server import FHIRServer
from urllib3.exceptions import NewConnectionError, ReadTimeoutError

from fhir_adapters.server.addresses import is_in_the_clear, is_loopback, origin
from fhir_adapters.server.deadline import DeadlineAdapter
from fhir_adapters.server.errors import JobUnconfirmed, RetryLater, ServerFailed, ServerUnavailable, UnusableReply
from fhir_adapters.server.limiter import RateLimiter
from fhir_adapters.server.reply import Reply, retry_after
from fhir_adapters.server.request import Request
from fhir_adapters.settings import ServerSettings
from model.errors import InputError, TrialsieveError

logger = logging.getLogger(__name__)

_NOTICEABLE_SECONDS = 10
_CONNECT_SECONDS = 5
_LONGEST_BACKOFF_SECONDS = 30
_CONNECTIONS = 64
_TIMEOUTS = 3  # each one is a long wait
_LARGEST_REPLY_MB = 256
_NOT_ACTED_ON = {429, 503}
_GATEWAY_TIMEOUT = 504
_MAY_PASS = {408, 500, 502, _GATEWAY_TIMEOUT}
# With a Retry-After a 429 is the server pacing us, not failing, so it is put up with for longer.
_PACED_ATTEMPTS = 20

# urllib3 logs whole URLs, even as warnings, and ours name patients.
logging.getLogger("urllib3").setLevel(logging.CRITICAL)


class Transport:
    def __init__(self, settings: ServerSettings, *, limiter: RateLimiter, longest_wait: float) -> None:
        self._settings = settings
        self._limiter = limiter
        self._longest_wait = longest_wait
        self._reached: set[str] = set()
        self._pauses = 0
        self._closed = threading.Event()
        self.server = FHIRServer(None, base_uri=f"{settings.url}/")
        # Looking for a proxy in the environment is a third of a request's work, so it is done once a host.
        merge = self.server.session.merge_environment_settings
        tls = _tls_options(settings)
        self._options_for = lru_cache(lambda host: merge(host, proxies=_proxies(host), stream=True, **tls))
        self.server.session.auth = lambda request: request  # or a .netrc entry would replace the token
        for scheme in ("http://", "https://"):
            self.server.session.mount(scheme, DeadlineAdapter(pool_maxsize=_CONNECTIONS))

    def send(self, make_request: Callable[[], Request]) -> Reply:
        """The first answer that a retry would not improve.

        The request is made anew for each attempt: a token may expire during a wait, and an assertion is good once.
        """
        failures = 0
        pauses: list[float] = []
        while True:
            self._take_turn()
            request = make_request()
            try:
                reply = self._send_once(request)
            except requests.RequestException as error:
                if request.starts_job and not _never_sent(error):
                    raise _unconfirmed(request) from None
                failure = ServerUnavailable(_cannot_use(request, _describe(error)))
                again, asked = self._may_pass(error, request, failures), None
            else:
                if reply.status not in _NOT_ACTED_ON | _MAY_PASS:
                    return reply
                if request.starts_job and reply.status == _GATEWAY_TIMEOUT:
                    raise _unconfirmed(request)
                failure = ServerFailed(_cannot_use(request, f"it keeps answering HTTP {reply.status}"), reply)
                again, asked = request.repeatable or reply.status in _NOT_ACTED_ON, retry_after(reply.headers)
            if asked is None:
                failures += 1
            else:
                pauses.append(asked)
                self._pause(asked)
            if not again or failures >= self._settings.attempts or len(pauses) >= _PACED_ATTEMPTS:
                raise failure
            if asked and sum(pauses) > self._longest_wait:
                raise RetryLater(asked)
            if not asked:
                self.back_off(failures)

    def back_off(self, failures: int) -> None:
        longest = min(self._settings.backoff_seconds * 2 ** (failures - 1), _LONGEST_BACKOFF_SECONDS)
        self._sleep(longest * random.uniform(0.5, 1))

    def close(self) -> None:
        self._closed.set()
        self.server.session.close()

    def _pause(self, seconds: float) -> None:
        if seconds:
            self._limiter.pause(seconds)
            self._pauses += 1
        if _NOTICEABLE_SECONDS <= seconds <= self._longest_wait:
            logger.warning("The FHIR server asks us to wait %.0f seconds.", seconds)

    def _take_turn(self) -> None:
        """A turn is void if the server asked for a pause while we waited for it."""
        pauses = None
        while pauses != self._pauses:
            pauses = self._pauses
            if (seconds := self._limiter.reserve()) > self._longest_wait:
                raise RetryLater(seconds)
            self._sleep(seconds)

    def _sleep(self, seconds: float) -> None:
        """Closing ends every thread's wait, so that a failed or interrupted run exits at once."""
        if self._closed.wait(seconds):
            raise TrialsieveError("The connection to the FHIR server was closed.")

    def _send_once(self, request: Request) -> Reply:
        host, timeout, session = origin(request.url), self._settings.timeout_seconds, self.server.session
        if is_in_the_clear(host) and not self._settings.allow_http:
            raise InputError(
                f"{host} has no TLS, so nothing was sent to it. Use its https address. If the network between is "
                "private, set allow_http to true in this server's settings (ehr.allow_http or write.allow_http)."
            )
        unsent = requests.Request(request.method, request.url, request.headers, data=request.body)
        try:
            response = session.send(
                session.prepare_request(unsent),
                timeout=(min(_CONNECT_SECONDS, timeout), timeout),
                allow_redirects=False,  # they are left to the client, which knows who may be sent the token
                **self._options_for(host),
            )
        except requests.exceptions.SSLError as error:
            if host in self._reached:
                raise  # a connection that broke, not a matter of trust
            raise TrialsieveError(
                f"Cannot trust the certificate of {host}. If a private CA signed it, set ca_bundle."
                if "CERTIFICATE_VERIFY_FAILED" in str(error)
                else f"Cannot set up TLS with {host}. Check the port, and whether it wants a client_certificate."
            ) from None
        except ValueError:
            raise UnusableReply(f"{host} gave a link that is no web address. Tell its team.") from None
        self._reached.add(host)
        if request.stream and response.status_code == 200:
            return Reply(response.status_code, response.headers, pieces=_pieces(response))
        return Reply(response.status_code, response.headers, _content(response))

    def _may_pass(self, error: requests.RequestException, request: Request, failures: int) -> bool:
        if not request.repeatable and not _never_sent(error):
            return False
        if _timed_out(error) and failures >= _TIMEOUTS - 1:
            return False
        # A host that has never answered most likely has a wrong address, and the user should hear so soon.
        return origin(request.url) in self._reached or (failures < 2 and not isinstance(error, requests.Timeout))


def _content(response: requests.Response) -> bytes:
    content = io.BytesIO()
    with response:
        for piece in response.iter_content(2**16):
            content.write(piece)
            if content.tell() > _LARGEST_REPLY_MB * 2**20:
                raise UnusableReply(f"An answer is larger than the limit of {_LARGEST_REPLY_MB} MB. Lower page_size.")
    return content.getvalue()


def _pieces(response: requests.Response) -> Iterator[bytes]:
    try:
        with response:
            yield from response.iter_content(2**16)
    except requests.RequestException as error:
        problem = "stalled" if _timed_out(error) else "broke off"
        raise ServerUnavailable(f"A download from {origin(response.url)} {problem}. Try again.") from None


def _proxies(host: str) -> dict[str, str]:
    """A proxy would take what is meant for this machine off it, unencrypted."""
    return {"http": "", "all": ""} if is_loopback(host) else {}


def _unconfirmed(request: Request) -> JobUnconfirmed:
    return JobUnconfirmed(
        f"The server at {origin(request.url)} did not answer the request for an export, but may have started one, so "
        "it was not asked again. Raise ehr.timeout_seconds. If the next is refused, have its team cancel this one."
    )


def _timed_out(error: requests.RequestException) -> bool:
    """In an answer's body, requests reports it as a broken connection."""
    return isinstance(error, requests.Timeout) or any(isinstance(cause, ReadTimeoutError) for cause in error.args)


def _cannot_use(request: Request, problem: str) -> str:
    return (
        f"Cannot use the server at {origin(request.url)}: {problem}. Check the URL and that it is up, then try again."
    )


def _never_sent(error: requests.RequestException) -> bool:
    reason = getattr(error.args[0], "reason", None) if error.args else None
    return isinstance(error, requests.ConnectTimeout) or isinstance(reason, NewConnectionError)


def _describe(error: requests.RequestException) -> str:
    """In our own words, because the library's hold the URL."""
    if _timed_out(error):
        return "it did not answer in time"
    return "no connection could be made" if _never_sent(error) else "the connection broke"


def _tls_options(settings: ServerSettings) -> dict:
    """Arguments for requests. The files are tried here, where a bad one can still be named."""
    options: dict = {"verify": None, "cert": None}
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
