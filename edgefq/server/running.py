"""Listening."""

import socket
import sys
from pathlib import Path

import uvicorn
from starlette.applications import Starlette

from .app import make_app
from .audit_log import AuditLog
from .guard import Guard
from .kiosk import Kiosk

__all__ = ["AuditLog", "Guard", "Kiosk", "make_app", "run"]

_MOST_CONNECTIONS = 256


def run(app: Starlette, host: str, port: int, tls: tuple[Path, Path] | None) -> None:
    certificate, key = map(str, tls) if tls else (None, None)
    config = uvicorn.Config(
        app,
        log_level="warning",
        access_log=False,  # its lines would hold people's ids
        server_header=False,
        proxy_headers=False,
        limit_concurrency=_MOST_CONNECTIONS,
        ssl_certfile=certificate,
        ssl_keyfile=key,
    )
    config.load()
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    with socket.create_server((host, port), family=family) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        address = f"{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        print(f"Serving on http{'s' if tls else ''}://{address}", file=sys.stderr, flush=True)
        uvicorn.Server(config).run([listener])
