"""A form that is sent twice, as by a double click, is saved once and gets the same answer both times.

Each form on a page holds a random `once` field, so the same words sent from another view of the page are no repeat.
"""

import asyncio
import hashlib

from starlette.requests import Request
from starlette.responses import RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_REMEMBERED = 1000


class RepeatedForms:
    """Only a redirect is remembered. A form that was refused saved nothing, and is simply tried again."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._answers: dict[bytes, asyncio.Future[str]] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["method"] != "POST":
            return await self._app(scope, receive, send)
        request = Request(scope, receive)
        body = await request.body()
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        if b"once=" not in body and b'name="once"' not in body:
            return await self._app(scope, receive_again, send)
        key = _fingerprint(request, body)
        while first := self._answers.get(key):
            if location := await asyncio.shield(first):
                return await RedirectResponse(location, 303)(scope, receive_again, send)
        answer = self._answers[key] = asyncio.get_running_loop().create_future()
        if len(self._answers) > _REMEMBERED:
            del self._answers[next(iter(self._answers))]

        async def note(message: Message) -> None:
            headers = dict(message.get("headers", ()))
            if message.get("status") == 303 and b"set-cookie" not in headers:
                answer.set_result(headers[b"location"].decode())
            await send(message)

        try:
            return await self._app(scope, receive_again, note)
        finally:
            if not answer.done():
                self._answers.pop(key, None)
                answer.set_result("")


def _fingerprint(request: Request, body: bytes) -> bytes:
    """A browser draws a new boundary each time that it sends a file."""
    boundary = request.headers.get("content-type", "").partition("boundary=")[2].encode()
    sender = f"{request.headers.get('cookie')} {request.url}".encode()
    return hashlib.sha256(sender + (body.replace(boundary, b"") if boundary else body)).digest()
