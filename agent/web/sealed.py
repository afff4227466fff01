"""What someone typed, encrypted so that it can go into an address. Only the session that sealed it can read it.

So the Back button can return to a search, and neither the browser's history nor a proxy's log holds its words.
"""

import base64
import hmac

from cryptography.fernet import Fernet, InvalidToken
from fastapi import HTTPException


def seal(secret: str, words: str, *, purpose: str = "search") -> str:
    return _cipher(secret, purpose).encrypt(words.encode()).decode()


def unseal(secret: str, sealed: str, *, purpose: str = "search") -> str:
    try:
        return _cipher(secret, purpose).decrypt(sealed.encode()).decode() if sealed else ""
    except InvalidToken:
        raise HTTPException(404, f"That {purpose} belongs to an earlier session. Make it again.") from None


def _cipher(secret: str, purpose: str) -> Fernet:
    """Each purpose has its own key, or words typed into a search could pass for a sheet."""
    return Fernet(base64.urlsafe_b64encode(hmac.digest(secret.encode(), f"sealed {purpose}".encode(), "sha256")))
