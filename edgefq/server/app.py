"""The routes, and the limits on what a request may cost."""

import asyncio
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from pathlib import Path

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from ..errors import ArgumentError, Error, ImageError, NoFingerError
from ..runtime.threads import mark_as_worker
from .guard import Guard
from .kiosk import Json, Kiosk

MOST_BYTES = 24 * 2**20
MOST_WAITING = 16
_UPLOAD_SECONDS = 15
_PAGE = Path(__file__).parent / "page"
_FILES = {
    "/": ("index.html", "html"),
    "/app.js": ("app.js", "javascript"),
    "/style.css": ("style.css", "css"),
}
_STATUS = {ArgumentError: 400, ImageError: 400, NoFingerError: 422}
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def make_app(kiosk: Kiosk, guard: Guard) -> Starlette:
    workers = ThreadPoolExecutor(kiosk.threads, initializer=mark_as_worker)
    waiting = asyncio.Semaphore(MOST_WAITING)

    def api(method: str, path: str, work: Callable[[Request, bytes], Json]) -> Route:
        async def endpoint(request: Request) -> Response:
            guard.check_host(request)
            guard.check_caller(request)
            if waiting.locked():
                raise HTTPException(503, "the server is busy", {"Retry-After": "1"})
            async with waiting:
                body = await _body(request)
                result = await asyncio.wrap_future(workers.submit(work, request, body))
            return JSONResponse(result, headers=_HEADERS)

        return Route(f"/api/{path}", endpoint, methods=[method])

    async def page(request: Request) -> Response:
        guard.check_host(request)
        name, kind = _FILES[request.scope["path"]]
        return Response((_PAGE / name).read_bytes(), media_type=f"text/{kind}", headers=_HEADERS)

    def enrol(request: Request, body: bytes) -> Json:
        query = request.query_params
        return kiosk.enrol(
            query.get("id", ""), query.get("append") == "true", query.get("capture"), body
        )

    async def sweep() -> None:
        while True:
            await asyncio.sleep(1)
            kiosk.forget_idle()

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        sweeper = asyncio.create_task(sweep())
        with workers:
            yield
        sweeper.cancel()

    routes = [
        *(Route(path, page) for path in _FILES),
        api("GET", "info", lambda _, __: kiosk.info()),
        api("POST", "assess", lambda _, body: kiosk.assess(body)),
        api("POST", "captures", lambda _, __: kiosk.start_capture()),
        api(
            "POST", "captures/{name}", lambda r, body: kiosk.add_frame(r.path_params["name"], body)
        ),
        api("DELETE", "captures/{name}", lambda r, _: kiosk.end_capture(r.path_params["name"])),
        api("POST", "enroll", enrol),
        api(
            "POST", "identify", lambda r, body: kiosk.identify(r.query_params.get("capture"), body)
        ),
    ]
    handlers = dict.fromkeys((HTTPException, Error), _refusal)
    return Starlette(routes=routes, exception_handlers=handlers, lifespan=lifespan)


async def _body(request: Request) -> bytes:
    too_large = HTTPException(413, f"an upload may be {MOST_BYTES // 2**20} MiB at most")
    if int(request.headers.get("content-length", 0)) > MOST_BYTES:
        raise too_large

    async def read() -> bytes:
        body = bytearray()
        async for chunk in request.stream():
            body += chunk
            if len(body) > MOST_BYTES:
                raise too_large
        return bytes(body)

    try:
        return await asyncio.wait_for(read(), _UPLOAD_SECONDS)
    except (asyncio.TimeoutError, ClientDisconnect):
        raise HTTPException(408, "the upload did not finish") from None


def _refusal(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        headers = {**_HEADERS, **(error.headers or {})}
        return JSONResponse({"error": error.detail}, error.status_code, headers)
    status = next((code for kind, code in _STATUS.items() if isinstance(error, kind)), 500)
    return JSONResponse({"error": str(error)}, status, _HEADERS)
