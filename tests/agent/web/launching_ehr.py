"""The sign-in side of an EHR that launches apps. It insists on all that SMART App Launch asks of a client."""

import hashlib
import secrets
import time
from base64 import b64encode, urlsafe_b64encode
from urllib.parse import parse_qsl, urlencode

from joserfc import jwt
from joserfc.jwk import KeySet

from tests.agent.web.provider import KEY
from tests.mock_ehr.web import Response

CLIENT = {"client_id": "trialsieve-app", "client_secret": "shared"}
CALLBACK = "http://testserver/sign-in/launch/callback"


class LaunchingEhr:
    """Takes over those requests to a MockEhr that are about launching."""

    def __init__(self, ehr):
        self.ehr, self.key, self.claims = ehr, KEY, {}
        self._launches, self._codes = {}, {}
        ehr.intercept = self._answer

    def launch(self, user, patient):
        """The parameters with which it opens the app."""
        self._launches[token := secrets.token_urlsafe()] = (user, patient)
        return {"iss": self.ehr.url, "launch": token}

    def _answer(self, request):
        match request.path:
            case ".well-known/smart-configuration":
                paths = {
                    "issuer": "",
                    "authorization_endpoint": "/ask",
                    "token_endpoint": "/grant",
                    "jwks_uri": "/keys",
                }
                return Response(200, {name: self.ehr.origin + path for name, path in paths.items()})
            case "keys":
                return Response(200, KeySet([KEY]).as_dict(private=False))
            case "ask":
                return self._authorize(request)
            case "grant":
                return self._grant(dict(parse_qsl(request.body.decode())), request.headers.get("Authorization"))
        return None

    def _authorize(self, request):
        needed = {"response_type": "code", "client_id": CLIENT["client_id"], "redirect_uri": CALLBACK}
        needed |= {"aud": self.ehr.url, "code_challenge_method": "S256"}
        if any(request.param(name) != value for name, value in needed.items()) or len(request.param("state")) < 22:
            return Response(400, {"error": "invalid_request"})
        context = self._launches.pop(request.param("launch"), None)
        answer = {"error": "access_denied"}
        if context and set(request.param("scope").split()) == {"launch", "openid", "fhirUser"}:
            self._codes[code := secrets.token_urlsafe()] = (request.param("code_challenge"), *context)
            answer = {"code": code}
        return Response(
            302, headers={"Location": f"{CALLBACK}?{urlencode(answer | {'state': request.param('state')})}"}
        )

    def _grant(self, form, authorization):
        if authorization != f"Basic {b64encode(':'.join(CLIENT.values()).encode()).decode()}":
            return Response(401, {"error": "invalid_client"})
        challenge, user, patient = self._codes.pop(form["code"], (None, None, None))
        proof = urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest()).decode().rstrip("=")
        if (form["grant_type"], form["redirect_uri"], proof) != ("authorization_code", CALLBACK, challenge):
            return Response(400, {"error": "invalid_grant"})
        claims = {"iss": self.ehr.origin, "aud": CLIENT["client_id"], "exp": int(time.time()) + 300, "sub": "u1"}
        claims |= {"fhirUser": f"{self.ehr.url}/{user}"} | self.claims
        tokens = {"access_token": "unused", "id_token": jwt.encode({"alg": "RS256", "kid": "1"}, claims, self.key)}
        return Response(
            200, tokens | {"token_type": "Bearer", "expires_in": 300} | ({"patient": patient} if patient else {})
        )
