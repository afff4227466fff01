"""The mail after a run, through an SMTP server on this machine."""

import re
import socket
import ssl
from email import message_from_bytes, policy

import pytest
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from agent.runs.execute import execute
from agent.store.accounts import add_account, find_account, grant
from agent.store.studies import add_study, find_study
from agent.store.tables.recruitment import RecruitmentRow
from agent.store.tables.runs import Step
from agent.store.tables.staff import Role
from agent.store.tables.studies import StudyRow
from tests.agent.hospital import make_study
from tests.fhir_adapters.server.invented import encounter
from tests.mock_ehr import Response


class Inbox:
    def __init__(self):
        self.messages, self.refusing = [], set()

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address in self.refusing:
            return "550 No such person"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        self.messages.append(message_from_bytes(envelope.content, policy=policy.default))
        return "250 OK"


@pytest.fixture
def mailing(make_hospital, request):
    """Takes the mail settings and the server's options. Kim has the study BP, and Lee has LUNG."""

    def make(mail=(("security", "none"),), **options):
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        server = Controller(inbox := Inbox(), hostname="127.0.0.1", port=port, ready_timeout=60, **options)
        server.start()
        request.addfinalizer(server.stop)
        hospital = make_hospital(mail={"host": "127.0.0.1", "port": port, **dict(mail)}, web={"url": "http://site"})
        with hospital.site.store.writing() as session:
            add_study(session, make_study(id="LUNG", disease="Asthma"), cohort="all")
            for name, study in (("kim", "BP"), ("lee", "LUNG")):
                account = add_account(session, name, Role.VIEWER, password=None)
                account.email = f"{name}@example.org"
                grant(session, account, [study])
        return hospital, inbox

    return make


def test_each_gets_counts_and_links_for_their_own_studies_as_plain_text(mailing):
    hospital, inbox = mailing()
    with hospital.site.store.writing() as session:
        find_study(session, "BP").title = "<b>Bold</b>\r\nBcc: é@example.org"
    hospital.run()
    kims, lees = inbox.messages
    assert (kims["To"], kims["Bcc"], kims.get_content_type()) == ("kim@example.org", None, "text/plain")
    assert kims["Subject"] == "Trialsieve: 2 new on your worklists"
    assert kims.get_content().splitlines() == [
        "BP <b>Bold</b> Bcc: é@example.org",
        "2 new, 0 no longer listed, 2 listed in all.",
        "http://site/studies/BP",
        "",
        "You can turn this mail off on your account's page.",
    ]
    assert "1 new" in lees["Subject"] and "BP" not in lees.get_content()


def test_a_failed_run_is_mailed_to_those_who_want_mail(mailing):
    hospital, inbox = mailing()
    with hospital.site.store.writing() as session:
        find_account(session, "lee").digest = False
    hospital.ehr.intercept = lambda _: Response(500)
    hospital.run()
    [message] = inbox.messages
    assert (message["To"], message["Subject"]) == ("kim@example.org", "Trialsieve: the run failed")


def test_a_refused_address_fails_no_run_and_the_others_get_one_mail(mailing):
    hospital, inbox = mailing()
    inbox.refusing.add("kim@example.org")
    assert hospital.run().state == "done"
    assert [message["To"] for message in inbox.messages] == ["lee@example.org"]
    assert "refused the digest for kim" in hospital.dead_letters()[0].error


@pytest.mark.filterwarnings("ignore:Session.login_data", "ignore:Requiring AUTH")
@pytest.mark.parametrize("security", ["starttls", "tls"])
def test_the_password_goes_only_to_a_server_whose_certificate_is_trusted(mailing, certificate, monkeypatch, security):
    def admit(server, session, envelope, mechanism, login):
        logins.append((login.login, login.password))
        return AuthResult(success=True)

    logins, tls = [], ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate)
    options = {"tls_context": tls} if security == "starttls" else {"ssl_context": tls, "auth_require_tls": False}
    hospital, inbox = mailing({"security": security, "user": "me", "password": "word"}, authenticator=admit, **options)
    hospital.run("BP")
    assert not logins and "certificate" in hospital.dead_letters()[0].error
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    hospital.run("BP")
    assert (logins, len(inbox.messages)) == ([(b"me", b"word")], 1)


def test_a_study_that_asks_gets_a_mail_before_the_run_ends_and_again_only_for_a_new_admission(mailing):
    def admit(id, day):
        stay = encounter(f"{id}-{day}", id) | {"status": "in-progress", "class": {"code": "IMP"}}
        hospital.ehr.put(stay | {"period": {"start": f"2025-07-{day}T08:00:00Z"}})

    hospital, inbox = mailing()
    with hospital.site.store.writing() as session:
        session.add(RecruitmentRow(study_id="BP", inpatients=True, alert=True))
        for name in ("kim", "lee"):
            find_account(session, name).role, find_account(session, name).digest = Role.COORDINATOR, False
    admit("ann", 20)
    hospital.start()
    execute(hospital.site, hospital.work_until(Step.ALERT).id)
    [mail] = inbox.messages
    assert (mail["To"], mail["Subject"]) == ("kim@example.org", "Trialsieve: 1 new patient is waiting for review")
    assert "http://site/studies/BP" in mail.get_content() and not re.search(r"\bann\b", mail.as_string())
    assert hospital.row(StudyRow, "BP").last_good_run_at is None
    hospital.run()
    assert len(inbox.messages) == 1
    admit("ann", 30)
    hospital.run()
    assert len(inbox.messages) == 2
