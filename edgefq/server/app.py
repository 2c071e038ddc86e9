"""The routes: the page, the API, and what an operator watches."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import yaml
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from ..errors import GalleryError
from .api import Api
from .audit_log import AuditLog
from .guard import Guard
from .kiosk import Kiosk
from .operations import OPERATIONS, Operation
from .refusals import Refusal, refusal_for

_HERE = Path(__file__).parent
_MEDIA_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css"}
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def make_app(kiosk: Kiosk, guard: Guard, audit_log: AuditLog | None = None) -> Starlette:
    api = Api(kiosk, guard, audit_log)

    def file_route(path: str, content: str, media_type: str) -> Route:
        async def endpoint(request: Request) -> Response:
            guard.check_host(request)
            return Response(content, media_type=media_type, headers=_HEADERS)

        return Route(path, endpoint)

    def api_route(operation: Operation) -> Route:
        async def endpoint(request: Request) -> Response:
            return JSONResponse(await api.answer(operation, request), headers=_HEADERS)

        return Route(operation.path, endpoint, methods=[operation.method])

    def health(_: Request) -> Response:
        try:
            kiosk.check_gallery()
        except GalleryError:
            raise Refusal(503, "gallery_fault", "the gallery cannot be read") from None
        return JSONResponse({"status": "ok"}, headers=_HEADERS)

    def metrics(request: Request) -> Response:
        guard.role(request)
        return Response(generate_latest(api.metrics.registry), 200, _HEADERS, CONTENT_TYPE_LATEST)

    async def sweep() -> None:
        while True:
            await asyncio.sleep(1)
            kiosk.visits.forget_idle()

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        sweeper = asyncio.create_task(sweep())
        yield
        sweeper.cancel()
        api.close()

    routes = [
        *map(api_route, OPERATIONS),
        *(file_route(path, *file) for path, file in _files(kiosk.texts).items()),
        Route("/health", health),
        Route("/metrics", metrics),
    ]
    return Starlette(routes=routes, exception_handlers={HTTPException: _refuse}, lifespan=lifespan)


def _files(texts: dict[str, str]) -> dict[str, tuple[str, str]]:
    """Content and media type, by path. These need no token, so the page can say that it does."""
    files = {
        f"/{path.name.removesuffix('index.html')}": (path.read_text("utf-8"), media_type)
        for suffix, media_type in _MEDIA_TYPES.items()
        for path in _HERE.glob(f"page/*{suffix}")
    }
    description = yaml.safe_load((_HERE / "openapi.yaml").read_bytes())
    return files | {
        "/texts.js": (f"export default {json.dumps(texts)};", _MEDIA_TYPES[".js"]),
        "/openapi.json": (json.dumps(description), "application/json"),
    }


def _refuse(_: Request, error: Exception) -> Response:
    refusal = refusal_for(error)
    content = {"error": refusal.detail, "code": refusal.code}
    return JSONResponse(content, refusal.status_code, {**_HEADERS, **(refusal.headers or {})})
