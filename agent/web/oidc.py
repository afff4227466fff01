"""Single sign-on by OpenID Connect: the authorization code flow, with PKCE, state and a nonce."""

import hmac
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from authlib.common.errors import AuthlibBaseError
from authlib.integrations.base_client import BaseApp, FrameworkIntegration, OAuth2Mixin, OpenIDMixin
from authlib.integrations.requests_client import OAuth2Session
from joserfc.errors import JoseError
from requests import PreparedRequest, RequestException, Response

from agent.settings import OidcSettings
from fhir_adapters.server.addresses import is_in_the_clear, origin
from fhir_adapters.server.deadline import DeadlineAdapter
from model.errors import InputError, TrialsieveError

_UNREACHABLE = "The sign-on provider cannot be reached. Try again, or ask your admin to check the setting oidc.issuer."
_UNKNOWN_CLIENT = "The sign-on provider refused this site. Have your admin check oidc.client_id and oidc.client_secret."


@dataclass(frozen=True, slots=True)
class Identity:
    name: str
    subject: str  # unlike the name, the provider never gives it to anyone else


class _Session(OAuth2Session):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for scheme in ("http://", "https://"):
            self.mount(scheme, DeadlineAdapter())

    def send(self, request: PreparedRequest, **kwargs: Any) -> Response:
        if is_in_the_clear(url := request.url or ""):
            raise TrialsieveError(f"The sign-on provider names {origin(url)}, which has no TLS. Tell your admin.")
        return super().send(request, **kwargs)


class _Client(OAuth2Mixin, OpenIDMixin, BaseApp):
    client_cls = _Session


def authorization_url(settings: OidcSettings, *, secret: str, callback: str) -> str:
    """The state, nonce and verifier all come from `secret`, which waits in the browser's cookie."""
    derived = {name: _derived(secret, name) for name in ("state", "nonce", "code_verifier")}
    try:
        return _client(settings).create_authorization_url(callback, **derived)["url"]
    except (RequestException, AuthlibBaseError):
        raise TrialsieveError(_UNREACHABLE) from None


def identify(settings: OidcSettings, *, secret: str, callback: str, state: str, code: str) -> Identity:
    if not (secret and hmac.compare_digest(state.encode(), _derived(secret, "state").encode())):
        raise InputError("That sign-on was not begun in this browser, or has been used. Sign in again.")
    if not code:
        raise InputError("The sign-on provider did not let you in. Sign in again, or ask your admin.")
    client = _client(settings)
    try:
        token = client.fetch_access_token(callback, code=code, code_verifier=_derived(secret, "code_verifier"))
        claims: Mapping[str, object] = client.parse_id_token(token, _derived(secret, "nonce")) or {}
        if claims and not {settings.claim, *(["email_verified"] if settings.claim == "email" else [])} <= set(claims):
            claims = _with_user_info(client, token, claims, wanted=settings.claim)
    except RequestException:
        raise TrialsieveError(_UNREACHABLE) from None
    except (AuthlibBaseError, JoseError) as error:
        if error.error == "invalid_client":
            raise TrialsieveError(_UNKNOWN_CLIENT) from None
        raise InputError("The sign-on provider's answer could not be verified. Sign in again.") from None
    unverified = settings.claim == "email" and _doubts_email(claims)
    if unverified or not isinstance(name := claims.get(settings.claim), str):
        raise InputError(f"The sign-on provider vouched for no {settings.claim}. Ask your admin to check oidc.claim.")
    return Identity(name, f"{claims['iss']} {claims['sub']}")


def _with_user_info(
    client: _Client, token: object, claims: Mapping[str, object], *, wanted: str
) -> Mapping[str, object]:
    """Some providers, such as Okta, keep claims out of the ID token. What is said of anyone else is not believed."""
    if not client.load_server_metadata().get("userinfo_endpoint"):
        return claims
    more = client.userinfo(token=token)
    if more.get("sub") != claims["sub"] or (wanted in claims and more.get(wanted, claims[wanted]) != claims[wanted]):
        raise InputError("The sign-on provider's answer could not be verified. Sign in again.")
    return {**more, **claims}


def _doubts_email(claims: Mapping[str, object]) -> bool:
    """Entra ID has `xms_edov` for `email_verified`, and usually sends neither. Then the hospital's own directory is
    believed, but not a guest's, which `idp` names."""
    said = claims.get("email_verified", claims.get("xms_edov"))
    if said is None:
        return claims.get("idp", claims.get("iss")) != claims.get("iss")
    return str(said).lower() not in ("true", "1")


def _derived(secret: str, purpose: str) -> str:
    return hmac.new(secret.encode(), purpose.encode(), "sha256").hexdigest()


def _client(settings: OidcSettings) -> _Client:
    return _Client(
        FrameworkIntegration("oidc"),
        client_id=settings.client_id,
        client_secret=settings.client_secret and settings.client_secret.get_secret_value(),
        server_metadata_url=f"{settings.issuer.rstrip('/')}/.well-known/openid-configuration",
        client_kwargs={"scope": "openid email profile", "code_challenge_method": "S256", "default_timeout": 15},
    )
