"""Staff's accounts, their passwords, and the studies that each may see."""

import re
import secrets
import threading
import unicodedata
from collections.abc import Iterable
from functools import cache

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError
from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from agent.store.studies import find_study
from agent.store.tables.recruitment import ContactRow
from agent.store.tables.results import DecisionRow
from agent.store.tables.staff import AccountRow, GrantRow, Role, SessionRow, TokenRow
from agent.store.tables.studies import StudyRow
from model.errors import InputError

PASSWORD_LENGTHS = range(12, 257)

_NAME = re.compile(r"\w[\w.@+'-]{0,99}")
_EMAIL = re.compile(r"[\w.+'-]+@[\w.-]+", re.ASCII)
_HASHER = PasswordHasher()
_HASHING = threading.BoundedSemaphore(4)  # each takes 64 MB, and anyone can ask for one


def plain_name(name: str) -> str:
    return name.strip().lower()


def add_account(session: Session, name: str, role: Role, *, password: str | None) -> AccountRow:
    """With no password, the account is for single sign-on."""
    name = plain_name(name)
    if not _NAME.fullmatch(name):
        raise InputError("An account's name is one word, or an email address. Choose one such as jdoe.")
    if session.get(AccountRow, name):
        raise InputError(f"There is already an account {name}. Change it with `trialsieve user update`.")
    account = AccountRow(name=name, role=role, password_hash="" if password is None else hash_password(password))
    session.add(account)
    session.flush()
    return account


def find_account(session: Session, name: str) -> AccountRow:
    account = session.get(AccountRow, plain_name(name))
    if account is None:
        raise InputError(f"There is no account {name}. `trialsieve user list` shows them.")
    return account


def list_accounts(session: Session) -> list[AccountRow]:
    return list(session.scalars(select(AccountRow).order_by(AccountRow.name)))


def set_email(account: AccountRow, email: str) -> None:
    if email and not _EMAIL.fullmatch(email):
        raise InputError(f"{email!r} is not an email address. Give one, such as jdoe@example.org.")
    account.email = email


def hash_password(password: str) -> str:
    if len(password) not in PASSWORD_LENGTHS:
        raise InputError(f"Choose a password of {PASSWORD_LENGTHS[0]} to {PASSWORD_LENGTHS[-1]} characters.")
    with _HASHING:
        return _HASHER.hash(unicodedata.normalize("NFKC", password))


def password_fits(account: AccountRow | None, password: str) -> bool:
    """It takes as long for a name that has no account, so the time tells nobody which names do."""
    nobodys = _nobodys_hash()
    try:
        with _HASHING:
            _HASHER.verify((account and account.password_hash) or nobodys, unicodedata.normalize("NFKC", password))
    except VerificationError:
        return False
    return bool(account and not account.disabled)


@cache
def _nobodys_hash() -> str:
    return hash_password(secrets.token_urlsafe())


def grant(session: Session, account: AccountRow, study_ids: Iterable[str]) -> None:
    for study_id in study_ids:
        session.merge(GrantRow(account=account.name, study_id=find_study(session, study_id).id))


def revoke(session: Session, account: AccountRow, study_ids: Iterable[str]) -> None:
    for study_id in study_ids:
        session.execute(delete(GrantRow).filter_by(account=account.name, study_id=find_study(session, study_id).id))
    _hand_back_work(session, account)


def set_role(session: Session, account: AccountRow, role: Role) -> None:
    account.role = role
    _hand_back_work(session, account)


def set_disabled(session: Session, account: AccountRow, *, disabled: bool) -> None:
    """Either way its sessions and tokens end, so that enabling an account revives none."""
    if disabled or account.disabled:
        for table in (SessionRow, TokenRow):
            session.execute(delete(table).filter_by(account=account.name))
    account.disabled = disabled
    _hand_back_work(session, account)


def _hand_back_work(session: Session, account: AccountRow) -> None:
    """In the studies on which it can no longer work, its patients and next actions become nobody's."""
    kept = () if account.disabled or account.role == Role.VIEWER else studies_open_to(session, account)
    assigned = update(DecisionRow).filter_by(assignee=account.name).where(DecisionRow.study_id.not_in(kept))
    session.execute(assigned.values(assignee=""))
    owned = update(ContactRow).filter_by(owner=account.name, done_at=None).where(ContactRow.study_id.not_in(kept))
    session.execute(owned.values(owner=""))


def set_ehr_user(session: Session, account: AccountRow, ehr_user: str) -> None:
    other = session.scalar(select(AccountRow.name).filter_by(ehr_user=ehr_user).where(AccountRow.name != account.name))
    if ehr_user and other:
        raise InputError(f"That EHR user is already {other}. Take it from them first, with --ehr-user ''.")
    account.ehr_user = ehr_user


def studies_open_to(session: Session, account: AccountRow) -> frozenset[str]:
    granted = select(GrantRow.study_id).filter_by(account=account.name)
    return frozenset(session.scalars(select(StudyRow.id) if account.role == Role.ADMIN else granted))


def members_of(session: Session, study_id: str) -> list[AccountRow]:
    """Those who can open a study."""
    granted = AccountRow.name.in_(select(GrantRow.account).filter_by(study_id=study_id))
    able = select(AccountRow).where((AccountRow.role == Role.ADMIN) | granted, ~AccountRow.disabled)
    return list(session.scalars(able.order_by(AccountRow.name)))


def team_of(session: Session, study_id: str) -> list[str]:
    """Those to whom a study's patients can be assigned."""
    return [account.name for account in members_of(session, study_id) if account.role != Role.VIEWER]


def describe(session: Session, account: AccountRow) -> str:
    """Such as "jdoe: coordinator of BP, HF"."""
    studies = "every study" if account.role == Role.ADMIN else ", ".join(sorted(studies_open_to(session, account)))
    return f"{account.name}: {account.role} of {studies or 'no study yet'}{', disabled' if account.disabled else ''}"
