"""How stored bytes are protected: by a checksum, or with a key by AES-256-GCM."""

import os
import zlib

from ..errors import ArgumentError
from ..system.extras import require

_SHORTEST_KEY = 16
_NONCE, _CHECKSUM = 12, 4
_SCRYPT_COST = 2**15


class Seal:
    """`owner` is bound to the bytes, so that they cannot be passed off as another id's."""

    def __init__(self, key: str | bytes | None, salt: bytes) -> None:
        self._cipher = None
        if key is not None:
            ciphers = require("cryptography.hazmat.primitives.ciphers.aead", extra="encryption")
            scrypt = require("cryptography.hazmat.primitives.kdf.scrypt", extra="encryption")
            stretcher = scrypt.Scrypt(salt, length=32, n=_SCRYPT_COST, r=8, p=1)
            self._cipher = ciphers.AESGCM(stretcher.derive(key_bytes(key)))
            self._forgery = require("cryptography.exceptions", extra="encryption").InvalidTag

    def close(self, data: bytes, owner: bytes) -> bytes:
        if self._cipher is None:
            return data + _checksum(data, owner)
        nonce = os.urandom(_NONCE)
        return nonce + bytes(self._cipher.encrypt(nonce, data, owner))

    def open(self, sealed: bytes, owner: bytes) -> bytes | None:
        """None if they are damaged, or were sealed with another key."""
        if not isinstance(sealed, bytes) or not isinstance(owner, bytes) or len(sealed) < _NONCE:
            return None
        if self._cipher is None:
            data = sealed[:-_CHECKSUM]
            return data if sealed[-_CHECKSUM:] == _checksum(data, owner) else None
        try:
            return bytes(self._cipher.decrypt(sealed[:_NONCE], sealed[_NONCE:], owner))
        except self._forgery:
            return None


def key_bytes(key: str | bytes) -> bytes:
    encoded = key.encode(errors="surrogatepass") if isinstance(key, str) else key
    if not isinstance(encoded, bytes) or len(encoded) < _SHORTEST_KEY:
        raise ArgumentError(f"a key is text or bytes, {_SHORTEST_KEY} or longer")
    return encoded


def _checksum(data: bytes, owner: bytes) -> bytes:
    return zlib.crc32(data, zlib.crc32(owner)).to_bytes(_CHECKSUM, "little")
