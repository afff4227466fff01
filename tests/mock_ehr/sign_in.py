"""The mock's token endpoint. It checks assertions with `cryptography` alone, not with the library that signs them."""

import base64
import re
import secrets
import threading
import time
from urllib.parse import parse_qsl, unquote_plus

import orjson
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric import ec, padding, rsa
from cryptography.hazmat.primitives.asymmetric.utils import encode_dss_signature
from cryptography.hazmat.primitives.hashes import SHA384

from tests.mock_ehr.web import Request, Response

CLIENT_ID = "trialsieve-test"
_SCOPE = {1: re.compile(r"system/\w+\.(read|write)"), 2: re.compile(r"system/\w+\.c?r?u?d?s?")}


def _decode(part: str) -> bytes:
    return base64.urlsafe_b64decode(part + "=" * (-len(part) % 4))


def _number(part: str) -> int:
    return int.from_bytes(_decode(part))


def _verify(jwk: dict, signed: bytes, signature: bytes) -> None:
    if jwk["alg"] == "RS384":
        public = rsa.RSAPublicNumbers(_number(jwk["e"]), _number(jwk["n"])).public_key()
        public.verify(signature, signed, padding.PKCS1v15(), SHA384())
    else:
        public = ec.EllipticCurvePublicNumbers(_number(jwk["x"]), _number(jwk["y"]), ec.SECP384R1()).public_key()
        pair = encode_dss_signature(int.from_bytes(signature[:48]), int.from_bytes(signature[48:]))
        public.verify(pair, signed, ec.ECDSA(SHA384()))


class SignIn:
    def __init__(self, token_url: str, scope_version: int):
        self.token_url = token_url
        self.scope_version = scope_version
        self.keys: list[dict] = []  # the registered JWKS's
        self.secret = ""
        self.denied: set[str] = set()  # resource types that are never granted
        self.all_or_nothing = False  # asking for a denied type fails the whole request
        self.token_uses = 10**9  # a token expires after this many requests
        self.expires_in = 300
        self.issued: list[str] = []
        self._tokens: dict[str, tuple[int, set[str]]] = {}
        self._used_assertions: set[str] = set()
        self._lock = threading.Lock()

    def configuration(self) -> dict:
        return {"token_endpoint": self.token_url, "capabilities": [f"permission-v{self.scope_version}"]}

    def grant(self, request: Request) -> Response:
        form = dict(parse_qsl(request.body.decode()))
        if form.get("grant_type") != "client_credentials" or not (self._signed(form) or self._knows_secret(request)):
            return Response(400, {"error": "invalid_client"})
        asked = form.get("scope", "").split()
        if not asked or not all(_SCOPE[self.scope_version].fullmatch(scope) for scope in asked):
            return Response(400, {"error": "invalid_scope"})
        granted = [scope for scope in asked if re.split("[/.]", scope)[1] not in self.denied]
        if self.all_or_nothing and granted != asked:
            return Response(400, {"error": "invalid_scope"})
        token = secrets.token_urlsafe()
        self._tokens[token] = (self.token_uses, {re.split("[/.]", scope)[1] for scope in granted})
        self.issued.append(token)
        return Response(200, {"access_token": token, "expires_in": self.expires_in, "scope": " ".join(granted)})

    def allowed_types(self, request: Request) -> set[str] | None:
        """None if the request has no live token."""
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        with self._lock:
            uses, types = self._tokens.get(token, (0, set()))
            self._tokens[token] = (uses - 1, types)
        return types if uses > 0 else None

    def _knows_secret(self, request: Request) -> bool:
        pair = base64.b64decode(request.headers.get("Authorization", "").removeprefix("Basic ")).decode()
        return bool(self.secret) and [unquote_plus(part) for part in pair.split(":")] == [CLIENT_ID, self.secret]

    def _signed(self, form: dict) -> bool:
        if form.get("client_assertion_type") != "urn:ietf:params:oauth:client-assertion-type:jwt-bearer":
            return False
        head, body, signature = form["client_assertion"].split(".")
        header, claims = orjson.loads(_decode(head)), orjson.loads(_decode(body))
        try:
            jwk = next(key for key in self.keys if (key["kid"], key["alg"]) == (header["kid"], header["alg"]))
            _verify(jwk, f"{head}.{body}".encode(), _decode(signature))
        except (StopIteration, InvalidSignature):
            return False
        fresh = claims["jti"] not in self._used_assertions
        self._used_assertions.add(claims["jti"])
        addressed = (header["typ"], claims["iss"], claims["sub"], claims["aud"]) == (
            "JWT",
            CLIENT_ID,
            CLIENT_ID,
            self.token_url,
        )
        return fresh and addressed and 0 < claims["exp"] - time.time() <= 300
