"""An OpenID provider for the authorization code flow. It insists on the client's secret and on PKCE."""

import hashlib
import secrets
import time
from base64 import b64encode, urlsafe_b64encode
from urllib.parse import parse_qsl, urlencode

from joserfc import jwt
from joserfc.jwk import KeySet, RSAKey

from tests.mock_ehr.web import Response, WebServer

CLIENT = {"client_id": "trialsieve", "client_secret": "shared"}
KEY, OTHER_KEY = (RSAKey.generate_key(2048, {"kid": "1"}) for _ in range(2))


class Provider(WebServer):
    def __init__(self):
        super().__init__(self._answer)
        self.claims = {}  # of whoever comes next, who is turned away if there are none
        self.user_info = None  # if it has that endpoint
        self.key, self.down, self._codes = KEY, False, {}

    def _answer(self, request):
        match None if self.down else request.path:
            case ".well-known/openid-configuration":
                paths = {
                    "issuer": "",
                    "authorization_endpoint": "/ask",
                    "token_endpoint": "/token",
                    "jwks_uri": "/keys",
                } | ({"userinfo_endpoint": "/me"} if self.user_info else {})
                return Response(200, {name: self.origin + path for name, path in paths.items()})
            case "me" if request.headers["Authorization"] == "Bearer for-user-info":
                return Response(200, self.user_info)
            case "keys":
                return Response(200, KeySet([KEY]).as_dict(private=False))
            case "ask":
                self._codes[code := secrets.token_urlsafe()] = request
                answer = {"code": code} if self.claims else {"error": "access_denied"}
                query = urlencode(answer | {"state": request.param("state")})
                return Response(302, headers={"Location": f"{request.param('redirect_uri')}?{query}"})
            case "token":
                return self._token(dict(parse_qsl(request.body.decode())), request.headers["Authorization"])
        return Response(503)

    def _token(self, form, authorization):
        asked = self._codes.pop(form["code"], None)
        challenge = urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest()).decode().rstrip("=")
        if authorization != f"Basic {b64encode(':'.join(CLIENT.values()).encode()).decode()}":
            return Response(401, {"error": "invalid_client"})
        if not asked or (challenge, form["redirect_uri"]) != (
            asked.param("code_challenge"),
            asked.param("redirect_uri"),
        ):
            return Response(400, {"error": "invalid_grant"})
        now = int(time.time())
        usual = {"iss": self.origin, "aud": CLIENT["client_id"], "iat": now, "exp": now + 600}
        token = jwt.encode(
            {"alg": "RS256", "kid": "1"}, usual | {"nonce": asked.param("nonce")} | self.claims, self.key
        )
        return Response(200, {"access_token": "for-user-info", "token_type": "Bearer", "id_token": token})
