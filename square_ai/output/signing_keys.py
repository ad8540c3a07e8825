"""Loading Ed25519 keys from PEM files, and checking signatures. No error message quotes the content of a key file."""

import os
from contextlib import suppress
from pathlib import Path

from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from cryptography.hazmat.primitives.serialization import load_pem_private_key, load_pem_public_key

from square_ai.errors import InputError
from square_ai.messages import Message

_PASSPHRASE_VARIABLE = "SQUARE_AI_KEY_PASSPHRASE"


def load_private_key(path: Path) -> Ed25519PrivateKey:
    """Return the private key at `path`. An encrypted key is decrypted with `$SQUARE_AI_KEY_PASSPHRASE`."""
    pem = _read_key_file(path)
    header_line, _, _ = pem.partition(b"\n")
    is_encrypted = b"ENCRYPTED" in header_line
    passphrase = os.environ.get(_PASSPHRASE_VARIABLE, "").encode() if is_encrypted else None
    try:
        key = load_pem_private_key(pem, passphrase)
    except (TypeError, ValueError, UnsupportedAlgorithm):
        key = None
    if key is None and is_encrypted:
        raise InputError(Message("output_errors.encrypted_key", path=path, variable=_PASSPHRASE_VARIABLE))
    if not isinstance(key, Ed25519PrivateKey):
        raise InputError(Message("output_errors.invalid_private_key", path=path))
    return key


def load_public_key(path: Path) -> Ed25519PublicKey:
    """Return the public key at `path`. If the file holds a private key, return the public key of that pair."""
    pem = _read_key_file(path)
    if b"PRIVATE KEY" in pem:
        return load_private_key(path).public_key()
    with suppress(ValueError, UnsupportedAlgorithm):
        key = load_pem_public_key(pem)
        if isinstance(key, Ed25519PublicKey):
            return key
    raise InputError(Message("output_errors.invalid_public_key", path=path))


def encode_public_key(key: Ed25519PublicKey) -> str:
    """Return the 32 bytes of `key` in hexadecimal, as the manifest stores them."""
    return key.public_bytes_raw().hex()


def is_valid_signature(signature: bytes, content: bytes, encoded_public_key: str) -> bool:
    """Return True if `signature` is the signature of `content` under the key that `encode_public_key` encoded."""
    try:
        Ed25519PublicKey.from_public_bytes(bytes.fromhex(encoded_public_key)).verify(signature, content)
    except (InvalidSignature, ValueError):
        return False
    return True


def _read_key_file(path: Path) -> bytes:
    try:
        return path.expanduser().read_bytes()
    except OSError as error:
        raise InputError(Message("output_errors.unreadable_key", path=path, reason=error.strerror)) from None
