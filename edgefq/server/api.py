"""Answers a request to the API, within limits on what it may cost, and keeps the records."""

import asyncio
import logging
import time
from concurrent.futures import ThreadPoolExecutor

from starlette.requests import ClientDisconnect, Request

from ..runtime.threads import mark_as_worker
from .audit_log import AuditLog
from .guard import Guard
from .kiosk import Json, Kiosk
from .metrics import Metrics
from .operations import Call, Operation, operator_options, outcome_of
from .refusals import Refusal, refusal_for

MOST_BYTES = 24 * 2**20
MOST_WAITING = 16
_UPLOAD_SECONDS = 15

_log = logging.getLogger(__name__)


class Api:
    def __init__(self, kiosk: Kiosk, guard: Guard, audit_log: AuditLog | None) -> None:
        self.metrics = Metrics(kiosk.visits)
        self._kiosk, self._guard, self._audit_log = kiosk, guard, audit_log
        self._waiting = asyncio.Semaphore(MOST_WAITING)
        self._workers = {
            uses_gallery: ThreadPoolExecutor(kiosk.threads, initializer=mark_as_worker)
            for uses_gallery in (False, True)
        }

    async def answer(self, operation: Operation, request: Request) -> Json:
        """Raises a `Refusal`."""
        started, role, outcome = time.perf_counter(), None, "abandoned"
        arguments, answer = {**request.query_params, **request.path_params}, Json()
        try:
            role = self._guard.role(request)
            if self._waiting.locked():
                raise Refusal(503, "busy", "the server is busy", Retry_After="1")
            async with self._waiting:
                call = Call(role, arguments, await _body(request))
                workers = self._workers[operation.uses_gallery]
                work = workers.submit(operation.work, self._kiosk, call)
                answer = await asyncio.wrap_future(work)
            outcome = outcome_of(answer)
            return answer
        except Exception as error:
            refusal = refusal_for(error)
            outcome = refusal.code
            if refusal.status_code == 500:
                _log.exception("%s failed", operation.name)
            raise refusal from None
        finally:
            self.metrics.record(operation.name, outcome, time.perf_counter() - started)
            if self._audit_log and operation.uses_gallery:
                named = [arguments["id"]] if role and "id" in arguments else []
                self._audit_log.record(
                    operation=operation.name,
                    outcome=outcome,
                    role=role,
                    client=request.client and request.client.host,
                    ids=[match["id"] for match in answer.get("matches", [])] or named,
                    options=operator_options(arguments),
                )

    def close(self) -> None:
        for workers in self._workers.values():
            workers.shutdown()


async def _body(request: Request) -> bytes:
    too_large = Refusal(413, "too_large", f"an upload may be {MOST_BYTES // 2**20} MiB at most")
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
        raise Refusal(408, "too_slow", "the upload did not finish") from None
