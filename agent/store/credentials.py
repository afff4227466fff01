"""Browser sessions and API tokens. The store keeps only a hash of each secret, so a backup lets nobody in."""

import hashlib
import secrets
from datetime import timedelta

from sqlalchemy import ColumnElement, delete, select
from sqlalchemy.orm import Session

from agent import clock
from agent.settings import WebSettings
from agent.store.tables.staff import AccountRow, SessionRow, TokenRow


def new_secret() -> str:
    return secrets.token_urlsafe(32)


def hashed(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def open_session(session: Session, account: AccountRow, settings: WebSettings) -> str:
    session.execute(delete(SessionRow).where(~_live(settings)))
    secret, now = new_secret(), clock.now()
    session.add(SessionRow(secret_hash=hashed(secret), account=account.name, created_at=now, seen_at=now))
    return secret


def find_session(session: Session, secret: str, settings: WebSettings) -> tuple[SessionRow, AccountRow] | None:
    query = select(SessionRow, AccountRow).join(AccountRow).where(_live(settings), ~AccountRow.disabled)
    return session.execute(query.where(SessionRow.secret_hash == hashed(secret))).first()


def close_session(session: Session, secret: str) -> None:
    session.execute(delete(SessionRow).filter_by(secret_hash=hashed(secret)))


def close_sessions_of(session: Session, account: AccountRow) -> None:
    session.execute(delete(SessionRow).filter_by(account=account.name))


def issue_token(session: Session, account: AccountRow, *, label: str, days: int) -> str:
    secret = f"tsv_{new_secret()}"  # the prefix lets a secret scanner find one that has leaked
    expires_at = clock.now() + timedelta(days)
    session.add(TokenRow(secret_hash=hashed(secret), account=account.name, label=label, expires_at=expires_at))
    return secret


def find_token(session: Session, secret: str) -> AccountRow | None:
    valid = (TokenRow.secret_hash == hashed(secret)) & (TokenRow.expires_at > clock.now())
    return session.scalar(select(AccountRow).join(TokenRow).where(valid, ~AccountRow.disabled))


def _live(settings: WebSettings) -> ColumnElement[bool]:
    now = clock.now()
    in_use = SessionRow.seen_at > now - timedelta(minutes=settings.idle_minutes)
    return in_use & (SessionRow.created_at > now - timedelta(hours=settings.session_hours))
