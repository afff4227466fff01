"""The mail after a run, or when it finds someone new: counts and links for the reader's own studies, in plain text."""

import smtplib
import ssl
from collections.abc import Mapping, Sequence
from email.message import EmailMessage
from email.utils import formatdate, make_msgid, parseaddr

from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from agent.runs.jobs import Job, holding
from agent.runs.site import Site
from agent.settings import MailSettings, Settings
from agent.store.accounts import studies_open_to
from agent.store.history import count_changes, studies_of
from agent.store.results import count_listed
from agent.store.studies import find_study
from agent.store.tables.runs import RunRow, RunState
from agent.store.tables.staff import AccountRow, GrantRow, MailedRow, Role
from agent.store.tables.studies import StudyRow
from agent.web.paths import study_path
from model.errors import TrialsieveError

_TROUBLE = {
    RunState.FAILED: "The run failed, so these lists may be out of date.",
    RunState.PARTIAL: "Some charts could not be read. Those patients keep their last results.",
}


def send_digests(site: Site, job: Job) -> None:
    if site.settings.mail.host:
        with site.store.reading() as session:
            messages = _digests(session, job, site.settings)
        _send_each(site, job, messages)


def send_alerts(site: Site, job: Job, new: int) -> None:
    """To everyone who was given the study and can act on it, whether or not they take the digest."""
    if not site.settings.mail.host:
        return
    granted = select(AccountRow).join(GrantRow).where(GrantRow.study_id == job.study_id, AccountRow.role != Role.VIEWER)
    with site.store.reading() as session:
        study = session.get_one(StudyRow, job.study_id)
        accounts = session.scalars(_unmailed(granted, job)).all()
    news = f"{new:,} new {'patient is' if new == 1 else 'patients are'} waiting for review"
    paragraphs = [
        _paragraph(study, site.settings, f"{news}."),
        "A manager can turn this mail off on the study's report.",
    ]
    subject = f"Trialsieve: {news}"
    _send_each(
        site, job, {each.name: _message(site.settings.mail, each.email, subject, paragraphs) for each in accounts}
    )


def _unmailed(accounts: Select[AccountRow], job: Job) -> Select[AccountRow]:
    mailed = select(MailedRow.account).filter_by(job_id=job.id)
    reachable = accounts.where(~AccountRow.disabled, AccountRow.email != "", AccountRow.name.not_in(mailed))
    return reachable.order_by(AccountRow.name)


def _paragraph(study: StudyRow, settings: Settings, *lines: str) -> str:
    link = settings.web.url and settings.web.url.rstrip("/") + study_path(study.id)
    return "\n".join(filter(None, (" ".join(f"{study.id} {study.title}".split()), *lines, link)))


def _send_each(site: Site, job: Job, messages: Mapping[str, EmailMessage]) -> None:
    """One address that is refused keeps the mail from nobody else, and fails the job last."""
    failure = None
    for name, message in messages.items():
        try:
            _send(message, site.settings.mail)
        except (smtplib.SMTPRecipientsRefused, smtplib.SMTPDataError):
            failure = TrialsieveError(f"The mail server refused the digest for {name}. Check that account's address.")
        except OSError as error:
            cause = error.strerror or type(error).__name__
            raise TrialsieveError(f"Cannot send the digest: {cause}. Check the settings under [mail].") from None
        else:
            with holding(site.store, job) as (session, _):
                session.add(MailedRow(job_id=job.id, account=name))
    if failure:
        raise failure


def _digests(session: Session, job: Job, settings: Settings) -> dict[str, EmailMessage]:
    run = session.get_one(RunRow, job.run_id)
    listed = count_listed(session)
    changes = {study_id: count_changes(session, run.id, study_id) for study_id in studies_of(session, run.id)}

    def paragraph(study_id: str) -> str:
        study, (new, dropped) = find_study(session, study_id), changes[study_id]
        held = "Publishing is held until someone has looked" if settings.write.url else "A manager should look"
        return _paragraph(
            study,
            settings,
            f"{new:,} new, {dropped:,} no longer listed, {listed.get(study_id, 0):,} listed in all.",
            study.held and f"{held} at the list.",
        )

    messages = {}
    for account in session.scalars(_unmailed(select(AccountRow).filter_by(digest=True), job)).all():
        if own := sorted(studies_open_to(session, account).intersection(changes)):
            new = sum(changes[study_id][0] for study_id in own)
            news = "the run failed" if run.state == RunState.FAILED else f"{new:,} new on your worklists"
            paragraphs = [
                _TROUBLE.get(run.state, ""),
                *map(paragraph, own),
                "You can turn this mail off on your account's page.",
            ]
            messages[account.name] = _message(settings.mail, account.email, f"Trialsieve: {news}", paragraphs)
    return messages


def _message(settings: MailSettings, to: str, subject: str, paragraphs: Sequence[str]) -> EmailMessage:
    message = EmailMessage()
    message["From"], message["To"], message["Subject"] = settings.sender, to, subject
    message["Date"], message["Auto-Submitted"] = formatdate(), "auto-generated"
    message["Message-ID"] = make_msgid(domain=parseaddr(settings.sender)[1].rpartition("@")[2])
    message.set_content("\n\n".join(filter(None, paragraphs)), cte="quoted-printable")
    return message


def _send(message: EmailMessage, settings: MailSettings) -> None:
    trusted = ssl.create_default_context()  # smtplib's own default checks no certificate
    server: smtplib.SMTP
    if settings.security == "tls":
        server = smtplib.SMTP_SSL(settings.host, settings.port, timeout=30, context=trusted)
    else:
        server = smtplib.SMTP(settings.host, settings.port, timeout=30)
    with server:
        if settings.security == "starttls":
            server.starttls(context=trusted)
        if settings.password:
            server.login(settings.user, settings.password.get_secret_value())
        server.send_message(message)
