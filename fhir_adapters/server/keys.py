"""The key pair that signs SMART Backend Services assertions."""

from enum import StrEnum
from pathlib import Path

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from cryptography.hazmat.primitives.serialization import load_pem_private_key
from joserfc.jwk import ECKey, RSAKey

from model.errors import InputError

Key = RSAKey | ECKey


class Algorithm(StrEnum):
    RS384 = "RS384"
    ES384 = "ES384"


def algorithm_of(key: Key) -> Algorithm:
    return Algorithm.RS384 if isinstance(key, RSAKey) else Algorithm.ES384


def generate_key(algorithm: Algorithm) -> Key:
    return RSAKey.generate_key(3072) if algorithm is Algorithm.RS384 else ECKey.generate_key("P-384")


def write_new_key(path: Path, algorithm: Algorithm) -> None:
    """Only its owner can read the file, from the moment that it exists."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    pem = generate_key(algorithm).as_pem(private=True)
    path.touch(mode=0o600, exist_ok=False)
    path.write_bytes(pem)


def read_key(path: Path) -> Key:
    advice = "Give an RSA or P-384 private key as PEM with no passphrase, or make one with `trialsieve keys`."
    try:
        pem = path.read_text(encoding="utf-8-sig").strip().encode()
        private = load_pem_private_key(pem, password=None)
    except OSError as error:
        raise InputError(f"Cannot read the private_key {path}: {error.strerror}. {advice}") from None
    except (ValueError, TypeError, UnsupportedAlgorithm):
        raise InputError(f"{path} holds no usable private key. {advice}") from None
    if isinstance(private, rsa.RSAPrivateKey):
        return RSAKey.import_key(private)
    if isinstance(private, ec.EllipticCurvePrivateKey) and isinstance(private.curve, ec.SECP384R1):
        return ECKey.import_key(private)
    raise InputError(f"The key in {path} can sign neither RS384 nor ES384. {advice}")


def public_key_set(key: Key) -> dict:
    """The JWKS to register with the EHR."""
    return {"keys": [key.as_dict(private=False, kid=key.thumbprint(), alg=algorithm_of(key).value, use="sig")]}
