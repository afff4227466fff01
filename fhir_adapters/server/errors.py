"""The ways a server fails us. No message holds more of a URL than its base, since paths name patients."""

from fhir_adapters.server.reply import Reply
from model.errors import TrialsieveError


class ServerUnavailable(TrialsieveError):
    """No answer, or only failures, after every retry. It may work later."""


class ServerFailed(ServerUnavailable):
    """The server is there, but fails this request each time."""

    def __init__(self, message: str, reply: Reply) -> None:
        super().__init__(message)
        self.reply = reply


class RetryLater(ServerUnavailable):
    """The server asks for a longer wait than the caller can afford."""

    def __init__(self, seconds: float) -> None:
        super().__init__(seconds)
        self.seconds = seconds

    def __str__(self) -> str:
        return f"The FHIR server asks us to wait {self.seconds:.0f} seconds. Try again after that."


class JobUnconfirmed(TrialsieveError):
    """A request to start a long job got no answer. The job may be running, so it must not be asked for again."""


class AccessRefused(TrialsieveError):
    """Sign-in failed, or the server turns the token down. Retrying will not help."""


class UntrustedLink(TrialsieveError):
    """The server named an address that the site has not configured."""


class UnusableReply(TrialsieveError):
    """A success whose body is too large, or not what was asked for, such as a proxy's sign-in page."""

    def __init__(
        self, message: str = "The server's answer is not FHIR JSON. Check that the URL is its FHIR R4 base."
    ) -> None:
        super().__init__(message)


class RequestRefused(TrialsieveError):
    """The server answered one request with a 4xx status."""

    def __init__(self, message: str, reply: Reply) -> None:
        super().__init__(message)
        self.reply = reply


def accepted(reply: Reply, doing: str) -> Reply:
    """The reply, if it is a success. `doing` completes "The FHIR server refused to ..."."""
    if reply.ok:
        return reply
    advice = "Check that the URL is the server's FHIR base" if reply.status == 404 else "Ask its team for access"
    raise RequestRefused(
        f"The FHIR server refused to {doing} ({reply.problem}). {advice}; `trialsieve doctor` shows what works.", reply
    )
