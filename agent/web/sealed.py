"""What someone typed, encrypted so that it can go into an address. Only the session that sealed it can read it.

So the Back button can return to a search, and neither the browser's history nor a proxy's log holds its words.
"""

import base64
import hmac

from cryptography.fernet import Fernet, InvalidToken
from fastapi import HTTPException


def seal(secret: str, words: str) -> str:
    return _cipher(secret).encrypt(words.encode()).decode()


def unseal(secret: str, sealed: str) -> str:
    try:
        return _cipher(secret).decrypt(sealed.encode()).decode() if sealed else ""
    except InvalidToken:
        raise HTTPException(404, "That search belongs to an earlier session. Search again.") from None


def _cipher(secret: str) -> Fernet:
    return Fernet(base64.urlsafe_b64encode(hmac.digest(secret.encode(), b"sealed", "sha256")))
