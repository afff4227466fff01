"""SMART App Launch from inside an EHR. It learns who the user and the patient are, and reads no record.

fhirclient runs the authorization code flow with PKCE. It ignores the ID token, so that is verified here.
"""

import hmac
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from urllib.parse import urlencode

import requests
from fhirclient.client import FHIRClient
from fhirclient.server import FHIRNotFoundException, FHIRPermissionDeniedException, FHIRUnauthorizedException
from joserfc import jwt
from joserfc.errors import JoseError
from joserfc.jwk import KeySet

from fhir_adapters.resources.paths import text
from fhir_adapters.resources.references import Json, target
from fhir_adapters.server.addresses import is_in_the_clear, origin
from model.errors import InputError, TrialsieveError

SCOPES = "openid fhirUser"  # fhirclient adds "launch". Charts are read with the site's own credentials.

_SECONDS = 15
_ALGORITHMS = ("RS256", "RS384", "ES256", "ES384")
_ENDPOINTS = ("authorization_endpoint", "token_endpoint", "jwks_uri")
_REFUSALS = (requests.HTTPError, FHIRNotFoundException, FHIRPermissionDeniedException, FHIRUnauthorizedException)
_UNREACHABLE = "The EHR's sign-in service cannot be reached. Launch again, and tell your admin if it goes on."


@dataclass(frozen=True, slots=True)
class Launched:
    user: str  # "Practitioner/123", or else the ID token's subject
    patient_id: str  # empty if no chart was open


@dataclass(frozen=True, slots=True, kw_only=True)
class Launch:
    """One browser's launch. Its state and PKCE verifier come from `secret`, which waits in that browser's cookie."""

    base: str  # the EHR's FHIR base, with no last slash
    client_id: str
    client_secret: str = field(repr=False)  # empty for a public client
    ca_bundle: Path | None
    callback: str
    secret: str = field(repr=False)

    def authorization_url(self, *, issuer: str, launch_token: str) -> str:
        if issuer.rstrip("/") != self.base or not launch_token:
            raise InputError("That launch is not from this site's EHR. Have your admin check ehr.url and launch.url.")
        with self._session() as session:
            return self._client(self._discover(session), session, launch_token).authorize_url

    def finish(self, *, state: str, code: str) -> Launched:
        if not (self.secret and hmac.compare_digest(state.encode(), self._derived("state").encode())):
            raise InputError("That launch was not begun in this browser, or has been used. Launch again from the EHR.")
        if not code:
            raise InputError("The EHR did not allow the launch. Ask your EHR team to give you access to Trialsieve.")
        with self._session() as session:
            smart = self._discover(session)
            server = self._client(smart, session).server
            try:
                context = server.handle_callback(f"?{urlencode({'state': state, 'code': code})}")
            except _REFUSALS:
                raise InputError(
                    "The EHR refused the launch. Launch again, or have your admin check [launch]."
                ) from None
            except Exception:  # fhirclient raises the base class for an answer that it cannot use
                raise TrialsieveError(_UNREACHABLE) from None
            claims = self._verified(text(context, "id_token"), smart, _get(session, text(smart, "jwks_uri")))
        user = target(text(claims, "fhirUser"), "Practitioner") or text(claims, "sub")
        return Launched(user, text(context, "patient"))

    def _verified(self, id_token: str, smart: Json, keys: Json) -> Json:
        expected = jwt.JWTClaimsRegistry(
            leeway=120,
            iss={"essential": True, "value": text(smart, "issuer")},
            aud={"essential": True, "value": self.client_id},
            exp={"essential": True},
            sub={"essential": True},
        )
        try:
            claims = jwt.decode(id_token, KeySet.import_key_set({"keys": keys["keys"]}), _ALGORITHMS).claims
            expected.validate(claims)
        except (JoseError, ValueError, KeyError, TypeError):
            raise InputError(
                f"The EHR did not prove who you are. Have your EHR team allow the scopes {SCOPES}."
            ) from None
        return claims

    def _discover(self, session: requests.Session) -> Json:
        smart = _get(session, f"{self.base}/.well-known/smart-configuration")
        origins = [origin(text(smart, name)) for name in _ENDPOINTS]
        if not (text(smart, "issuer") and all(origins)) or any(map(is_in_the_clear, (self.base, *origins))):
            raise TrialsieveError(
                f"The EHR's smart-configuration must give issuer, {', '.join(_ENDPOINTS)}, with TLS. Ask your EHR team."
            )
        return smart

    def _client(self, smart: Json, session: requests.Session, launch_token: str = "") -> FHIRClient:
        auth = {
            "app_id": self.client_id,
            "app_secret": self.client_secret,
            "aud": self.base,
            "authorize_uri": text(smart, "authorization_endpoint"),
            "token_uri": text(smart, "token_endpoint"),
            "redirect_uri": self.callback,
            "auth_state": self._derived("state"),
            "code_verifier": self._derived("code_verifier"),
        }
        server = {"base_uri": f"{self.base}/", "auth_type": "oauth2", "auth": auth}
        client = FHIRClient(state={"scope": SCOPES, "launch_token": launch_token, "server": server})
        client.server.session = session
        return client

    def _session(self) -> requests.Session:
        session = requests.Session()
        verify = str(self.ca_bundle) if self.ca_bundle else True
        session.request = partial(session.request, timeout=_SECONDS, verify=verify)  # type: ignore[method-assign]
        return session

    def _derived(self, purpose: str) -> str:
        return hmac.new(self.secret.encode(), purpose.encode(), "sha256").hexdigest()


def _get(session: requests.Session, url: str) -> Json:
    try:
        (response := session.get(url, headers={"Accept": "application/json"})).raise_for_status()
        return response.json()
    except requests.RequestException:
        raise TrialsieveError(_UNREACHABLE) from None
