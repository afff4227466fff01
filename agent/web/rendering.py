"""Templates, and the few functions that they may call. Whatever they print is escaped."""

import re
import secrets
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime

from fastapi import Request
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment, PackageLoader, StrictUndefined, pass_context
from jinja2.runtime import Context

from agent import clock
from agent.reports import small_counts
from agent.store.reasons import REASONS, REASONS_FOR, listed_reason
from agent.store.recruitment import window_end
from agent.store.results import Mark
from agent.web import paths, wording
from agent.web.access import form_token, read_cookie, site_of
from agent.web.figures.differences import differences
from agent.web.figures.excerpt import note_key
from model.dates import When, years_between
from model.drafters.grammar.words import number_in_words
from model.study import Criterion


def page(request: Request, template: str, *, status: int = 200, **values: object) -> HTMLResponse:
    site = site_of(request)
    common: dict[str, object] = {
        "staff": getattr(request.state, "staff", None),
        "csrf": form_token(read_cookie(request)),
        "once": secrets.token_urlsafe(8),  # see `agent.web.repeats`
        "publishes": bool(site.settings.write.url),
        "today": site.today(),
        "zone": site.settings.timezone,
        "error": "",
        "typed": {},  # what a form that was refused held
    }
    return HTMLResponse(_TEMPLATES.get_template(template).render(common | values), status)


def redirect(path: str) -> RedirectResponse:
    return RedirectResponse(path, 303)


def day_in_words(day: date | When | None) -> str:
    if isinstance(day, When):
        return day_in_words(day.earliest) if day.earliest == day.latest else str(day).replace("/", " to ")
    return f"{day.day} {day:%b %Y}" if day else "Undated"


def _dated(text: str) -> str:
    """With its ISO dates written as the rest of the page writes them."""

    def rewrite(found: re.Match[str]) -> str:
        with suppress(ValueError):
            return day_in_words(date.fromisoformat(found[0]))
        return found[0]

    return re.sub(r"\b\d{4}-\d\d-\d\d\b", rewrite, text)


@pass_context
def _moment(context: Context, moment: datetime) -> str:
    local = moment.astimezone(context["zone"])
    day = {0: "today", 1: "yesterday"}.get((context["today"] - local.date()).days) or day_in_words(local.date())
    return f"{day} at {local:%H:%M}"


def _time_left(end: datetime) -> str:
    """Empty once it has passed."""
    hours, minutes = divmod(int((end - clock.now()).total_seconds() // 60), 60)
    if hours >= 48:
        return f"{hours // 24} d {hours % 24} h"
    return f"{hours} h {minutes} min" if hours >= 0 else ""


def _masked(count: int) -> str:
    return f"{shown:,}" if isinstance(shown := small_counts.masked(count), int) else shown


def _counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def _strip_in_words(strip: str) -> str:
    return "; ".join(f"{count} {wording.MARKS[Mark(mark)].meaning}" for mark, count in Counter(strip).items())


def _to_check(strip: str, criteria: Sequence[Criterion]) -> list[str]:
    """What the chart left open. Consent and the like are open for everyone, so they would tell nothing."""
    unsettled = (Mark.TO_VERIFY, Mark.UNKNOWN, Mark.SUGGESTED, Mark.DOUBTED)
    return [criterion.text for mark, criterion in zip(strip, criteria, strict=False) if mark in unsettled]


_TEMPLATES = Environment(
    loader=PackageLoader("agent.web"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.filters.update(
    day=day_in_words,
    dated=_dated,
    moment=_moment,
    time_left=_time_left,
    note_key=note_key,
    split=str.split,
    masked=_masked,
    rounded=small_counts.rounded,
    listed_reason=listed_reason,
    counted=_counted,
    age=years_between,
    number=number_in_words,
    thousands="{:,}".format,
    strip_in_words=_strip_in_words,
    to_check=_to_check,
)
_TEMPLATES.globals.update(
    study_path=paths.study_path,
    query=paths.query,
    words=wording,
    differences=differences,
    Mark=Mark,
    window_end=window_end,
    REASONS=REASONS,
    REASONS_FOR=REASONS_FOR,
)
