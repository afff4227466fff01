"""Checks on what a form or a request holds, with messages that say what to correct."""

import json
import re
from datetime import date

from fastapi import HTTPException, Request

from model.errors import InputError

MOST_CHARACTERS = 10_000
DAYS = (date(2000, 1, 1), date(2099, 12, 31))


def typed_day(text: str) -> date | None:
    """A browser's date field takes years of up to six digits, so a slip of the finger gets this far."""
    if not text.strip():
        return None
    try:
        day = date.fromisoformat(text.strip())
    except ValueError:
        day = date.min
    if not DAYS[0] <= day <= DAYS[1]:
        raise InputError(f"“{text[:20]}” is not a date from {DAYS[0].year} to {DAYS[1].year}. Check its year.")
    return day


def typed_number(text: str, most: int) -> int | None:
    if not text.strip():
        return None
    if not (
        re.fullmatch(r"\d{1,9}|\d{1,3}(,\d{3}){1,2}", text.strip())
        and 0 < (number := int(text.replace(",", ""))) <= most
    ):
        raise InputError(f"“{text[:20]}” is not a whole number from 1 to {most:,}. Correct it, or leave it empty.")
    return number


def typed_text(text: str, most: int = MOST_CHARACTERS) -> str:
    if len(text) > most:
        raise InputError(f"That is longer than {most:,} characters. Shorten it.")
    return text.strip()


async def plain_text(request: Request) -> None:
    """No database can hold a NUL, and no UTF-8 a lone surrogate, which JSON's escapes can spell."""
    texts = [request.scope["path"], *(part for pair in request.query_params.multi_items() for part in pair)]
    if request.url.path.startswith("/api/") and (body := await request.body()):
        try:
            json.loads(body, object_pairs_hook=lambda pairs: texts.extend(part for pair in pairs for part in pair))
        except (ValueError, RecursionError):
            return  # the route says so
    if any(c == "\0" or "\ud800" <= c <= "\udfff" for text in texts if isinstance(text, str) for c in text):
        raise HTTPException(422, "The request holds a NUL character or a lone surrogate. Send it as plain text.")
