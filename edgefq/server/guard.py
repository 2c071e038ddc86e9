"""Who may call the server."""

import hmac
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.exceptions import HTTPException
from starlette.requests import Request

from ..errors import ArgumentError

_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")
_SHORTEST_TOKEN = 16


@dataclass(frozen=True)
class Guard:
    token: str | None = None
    names: tuple[str, ...] = _LOOPBACK_NAMES

    @staticmethod
    def for_address(host: str, token: str | None, names: list[str]) -> "Guard":
        if token is not None and not (len(token) >= _SHORTEST_TOKEN and token.isascii()):
            raise ArgumentError(f"a token is {_SHORTEST_TOKEN} or more ASCII characters")
        if token is None and (names or not _is_loopback(host)):
            raise ArgumentError("a server that other machines can reach needs a --token-file")
        return Guard(token, (*_LOOPBACK_NAMES, host.lower(), *(name.lower() for name in names)))

    def check_host(self, request: Request) -> None:
        """Another site's name can be made to point here, and its pages would then be let in."""
        own_address, name = (request.scope.get("server") or ("",))[0], None
        with suppress(ValueError):
            name = urlsplit(f"//{request.headers.get('host', '')}").hostname
        if name is None or name not in (*self.names, own_address):
            raise HTTPException(403, "the Host header is not one of this server's names")

    def check_caller(self, request: Request) -> None:
        host = request.headers.get("host")
        if request.headers.get("origin") not in (None, f"http://{host}", f"https://{host}"):
            raise HTTPException(403, "pages of other sites may not call this server")
        offered = request.headers.get("authorization", "").encode()
        if self.token and not hmac.compare_digest(offered, f"Bearer {self.token}".encode()):
            raise HTTPException(
                401, "the token is missing or wrong", {"WWW-Authenticate": "Bearer"}
            )


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
