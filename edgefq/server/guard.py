"""Who may call the server."""

import hmac
from contextlib import suppress
from dataclasses import dataclass, field
from ipaddress import ip_address
from typing import Literal
from urllib.parse import urlsplit

from starlette.requests import Request

from ..errors import ArgumentError
from .refusals import Refusal

_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")
_SHORTEST_TOKEN = 16

Role = Literal["kiosk", "operator"]


@dataclass(frozen=True)
class Guard:
    token: str | None = field(default=None, repr=False)
    operator_token: str | None = field(default=None, repr=False)
    names: tuple[str, ...] = _LOOPBACK_NAMES

    @staticmethod
    def for_address(
        host: str, token: str | None, operator_token: str | None, names: list[str]
    ) -> "Guard":
        for each in (token, operator_token):
            if each is not None and not (len(each) >= _SHORTEST_TOKEN and each.isascii()):
                raise ArgumentError(f"a token is {_SHORTEST_TOKEN} or more ASCII characters")
        if token is None and (names or not _is_loopback(host)):
            raise ArgumentError("a server that other machines can reach needs a --token-file")
        if token is not None and token == operator_token:
            raise ArgumentError("the operator's token must differ from the one the kiosk holds")
        known = (*_LOOPBACK_NAMES, host.lower(), *(name.lower() for name in names))
        return Guard(token, operator_token, known)

    def check_host(self, request: Request) -> None:
        """Another site's name can be made to point here, and its pages would then be let in."""
        own_address, name = (request.scope.get("server") or ("",))[0], None
        with suppress(ValueError):
            name = urlsplit(f"//{request.headers.get('host', '')}").hostname
        if name is None or name not in (*self.names, own_address):
            raise Refusal(403, "other_site", "the Host header is not one of this server's names")

    def role(self, request: Request) -> Role:
        """Refuses a caller who has none."""
        self.check_host(request)
        host = request.headers.get("host")
        if request.headers.get("origin") not in (None, f"http://{host}", f"https://{host}"):
            raise Refusal(403, "other_site", "pages of other sites may not call this server")
        if self.operator_token and _offers(request, self.operator_token):
            return "operator"
        if self.token and not _offers(request, self.token):
            message = "the token is missing or wrong"
            raise Refusal(401, "wrong_token", message, WWW_Authenticate="Bearer")
        return "kiosk"


def _offers(request: Request, token: str) -> bool:
    offered = request.headers.get("authorization", "").encode()
    return hmac.compare_digest(offered, f"Bearer {token}".encode())


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
