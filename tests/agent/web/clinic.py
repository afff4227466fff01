"""A store with made-up results, which no model had a part in, and a browser's session on its pages."""

import time
from collections import defaultdict
from dataclasses import replace
from datetime import timedelta

import lxml.html
from fastapi.testclient import TestClient
from sqlalchemy import select

from agent import clock
from agent.reports.feasibility import Tally
from agent.store.accounts import add_account, find_account, grant
from agent.store.audit import Search, search_audit
from agent.store.blobs import pack
from agent.store.cohorts import save_cohort
from agent.store.credentials import issue_token, open_session
from agent.store.patients import find_patients, load_chart, load_patients, register_patients, save_chart
from agent.store.results import criterion_key, save_result
from agent.store.studies import add_study, find_study, study_version
from agent.store.tables.recruitment import FeasibilityRow
from agent.store.tables.results import DecisionRow
from agent.store.tables.staff import Role
from agent.store.views import find_line
from agent.web.access import SESSION_COOKIE, form_token
from agent.web.figures.excerpt import note_key
from fhir_adapters.server.cohort import Cohort
from model.care import Booking, Care
from model.chart import Chart, Coding, Fact, Gap, Kind, Note, Part, Patient, Quantity, Visit
from model.dates import When
from model.judges.outcome import concluded
from model.screening import Basis, ComposeSignal, Evidence, Judgment, Outcome, Screening, Threshold, Verdict
from model.study import Criterion, Section, Study

MARKUP = "\"'><img src=x id=injected>{{7*7}}"
FORMULA = "=SUM(1,2)"
ROLES = {"vic": Role.VIEWER, "kim": Role.COORDINATOR, "lee": Role.COORDINATOR, "max": Role.MANAGER, "ada": Role.ADMIN}
NAMES = {
    "ann": f"Ann Zabriskie {MARKUP}",
    "bea": "Béa O'Quist",
    "cal": f"{FORMULA} Cal Yarrow",
    "dot": "Dot Łucja Xavier",
    "eve": "Eve Wexler",  # in both studies
    "fay": "Fay Voss",  # only in the other study
    "gus": "Gus Ulrich",  # has opted out
}

QUOTE = f"Hypertension, poorly controlled {MARKUP}."
NOTE = f"Seen in the wisteria clinic {MARKUP}\n{QUOTE}\nPlan: recheck."
_CITED = Evidence("DocumentReference/n", When.year(2020), quote=QUOTE, start=NOTE.index(QUOTE))
NOTE_KEY = note_key(Note(_CITED.resource, None, NOTE))
_ATTENTION = ComposeSignal(0.8, 0.1, 0.1, (1 / 12,) * 12, (("Condition/c", 0.9),))

HAS = Judgment(Section.INCLUSION, f"Hypertension {MARKUP}", Verdict.MET, Basis.RECORD, MARKUP, (_CITED,))
LAB = Judgment(Section.INCLUSION, "Creatinine < 1.5 mg/dL", Verdict.MET, Basis.RECORD, "Creatinine is 1.2 mg/dL.")
CONSENT = Judgment(Section.INCLUSION, "Gives consent", Verdict.UNKNOWN, Basis.NONE, "Ask them.", for_person=True)
NO_STROKE = Judgment(Section.EXCLUSION, "Stroke in the last month", Verdict.NOT_MET, Basis.NO_RECORD, "None recorded.")
STROKE = replace(NO_STROKE, verdict=Verdict.MET, basis=Basis.RECORD, evidence=(Evidence("Condition/s", label="CVA"),))
DOUBTED_STROKE = replace(
    NO_STROKE, verdict=Verdict.UNKNOWN, basis=Basis.NONE, evidence=(_CITED,), likely_verdict=Verdict.MET, verify=True
)
USUAL = (HAS, LAB, CONSENT, NO_STROKE)
STROKE_KEY = criterion_key(STROKE)


class Clinic:
    """In BP, ann, bea and eve are candidates, cal is ruled out, and dot is eligible later. Oli manages only OTHER."""

    def __init__(self, site, client):
        self.site, self.app, self.today = site, client and client.app, site.today()
        self._portal = client and client.portal

    def fill(self, vocabulary):
        criteria = tuple(Criterion(judgment.section, judgment.text) for judgment in USUAL)
        with self.site.store.writing() as session:
            save_cohort(session, "all", str(self.site.settings.home / "no such export"), Cohort())
            for id in ("BP", "OTHER"):
                add_study(session, Study(id, f"Study {id} {MARKUP}", criteria), cohort="all")
            for name, role in ROLES.items():
                grant(session, add_account(session, name, role, password=None), ["BP"])
            grant(session, add_account(session, "oli", Role.MANAGER, password=None), ["OTHER"])
            rows = load_patients(session, register_patients(session, "ehr", NAMES).values())
            for number, row in enumerate(rows):
                save_chart(session, row, self._chart(row.fhir_id, number), today=self.today)
        bound = Threshold(vocabulary.named("creatinine")[0].id, 1.5, "mg/dL")
        rich = (replace(HAS, compose=_ATTENTION), replace(LAB, thresholds=(bound,)), CONSENT, NO_STROKE)
        self.screen("ann", *rich, score=0.9, reasons=(f"Has the study's disease {MARKUP}.",))
        guess = replace(LAB, basis=Basis.MODEL, explanation="A note reads like it.", evidence=(_CITED,))
        self.screen("bea", HAS, guess, CONSENT, NO_STROKE, score=0.7, gaps=(Gap(Part.DRUGS, "The search failed."),))
        self.screen("cal", HAS, LAB, CONSENT, STROKE, score=0.2)
        self.screen("dot", HAS, LAB, CONSENT, replace(STROKE, clears_on=self.today + timedelta(20)), score=0.3)
        for id, study in (("eve", "BP"), ("eve", "OTHER"), ("fay", "OTHER"), ("gus", "BP")):
            self.screen(id, *USUAL, study=study)
        self.screen("gus", outcome=Outcome.SUPPRESSED, relevant=False)
        with self.site.store.writing() as session:
            find_study(session, "BP").last_good_run_at = clock.now()
        return self

    def _chart(self, id, number):
        def creatinine(days_ago, value):
            when, code = When.day(self.today - timedelta(days_ago)), Coding("http://loinc.org", "2160-0")
            result = Quantity(value, "mg/dL")
            fact = Fact(Kind.OBSERVATION, f"Observation/{days_ago}", "Creatinine", (code,), when=when, quantity=result)
            return Visit(None, when, (fact,))

        diagnosed = Visit(None, When.year(2020), (Fact(Kind.DIAGNOSIS, "Condition/c", f"Hypertension {MARKUP}"),))
        born = When.day(self.today - timedelta(366 * (95 - 7 * number)))
        days = (self.today + timedelta(12 - 2 * number), self.today + timedelta(40)) if id != "bea" else ()
        care = Care(
            phone=f"555-010{number}",
            language="Spanish" if id == "ann" else "English",
            race="Asian" if number % 2 else f"White {MARKUP}",
            clinician=f"Dr Quince {MARKUP}",
            clinic="Wisteria clinic",
            bookings=tuple(Booking(day, place=f"Room {n}") for n, day in enumerate(days, 1)),
        )
        return Chart(
            Patient(id, born, "female", NAMES[id], f"0077100{number}"),
            (diagnosed, creatinine(90, 1.4), creatinine(10, 1.2)),
            (Note("DocumentReference/n", When.year(2020), NOTE, f"Clinic note {MARKUP}"),),
            appointments=days,
            care=care,
        )

    def screen(self, id, *criteria, study="BP", score=0.5, outcome=Outcome.CANDIDATE, relevant=True, **more):
        screening = concluded(Screening(id, study, self.today, outcome, score, criteria, relevant=relevant, **more))
        with self.site.store.writing() as session:
            (patient,) = load_patients(session, [self.key(id)], lock=True)
            save_result(session, patient, study_version(session, study), screening, screener="made up")

    def key(self, id):
        with self.site.store.reading() as session:
            return find_patients(session, id)[0].key

    def path(self, id, study="BP"):
        return f"/studies/{study}/patients/{self.key(id)}"

    def line(self, id, study="BP"):
        with self.site.store.reading() as session:
            return find_line(session, study, self.key(id))

    def chart(self, id):
        with self.site.store.reading() as session:
            return load_chart(session, self.key(id))

    def change_chart(self, id, **changes):
        chart, key = replace(self.chart(id), **changes), self.key(id)
        with self.site.store.writing() as session:
            save_chart(session, load_patients(session, [key])[0], chart, today=self.today)

    def decide(self, id, status, *, by="kim", study="BP", **fields):
        desk = self.desk(by)
        return desk.submit(desk.page(self.path(id, study)), "/status", status=status, **fields)

    def add_feasibility(self, *, author):
        """A finished report, and its number."""
        counts = {"++po": 140, "+?po": 63, "++px": 24, "+xpo": 9}
        tally = Tally(screened=1200, relevant=counts, seen={"++po": 90, "+?po": 21}, new={"++po": 7})
        with self.site.store.writing() as session:
            study = replace(study_version(session, "BP").study, title=f"Draft {MARKUP}")
            about = {"author": author, "title": study.title, "cohort": "all", "as_of": self.today}
            session.add(row := FeasibilityRow(**about, study=pack(study), tally=pack(tally), done=True))
        return row.key

    def decisions(self):
        with self.site.store.reading() as session:
            return session.scalars(select(DecisionRow)).all()

    def audit(self, **search):
        """Newest first."""
        with self.site.store.reading() as session:
            return [entry.row for entry in search_audit(session, Search(**search), before=None, limit=1000)]

    def desk(self, name=None, **options):
        """Signed in, with a token too, unless nobody is named."""
        desk = Desk(self.app, follow_redirects=False, **options)
        desk.portal = self._portal  # all desks share one event loop, as a server's requests do
        if name:
            with self.site.store.writing() as session:
                account = find_account(session, name)
                desk.secret = open_session(session, account, self.site.settings.web)
                desk.headers["Authorization"] = f"Bearer {issue_token(session, account, label='', days=1)}"
            desk.cookies.set(SESSION_COOKIE, desk.secret)
        return desk


class Desk(TestClient):
    secret = ""

    def page(self, path):
        response = self.get(path, follow_redirects=True)
        assert response.status_code == 200, text(response)
        return parsed(response)

    def send_form(self, path, files=None, **fields):
        return self.post(path, data={"csrf": form_token(self.secret)} | fields, files=files)

    def fill_in(self, page, action, **fields):
        """Sends the page's own form whose address ends so, with its hidden fields, as a browser would."""
        form = _form(page, action)
        hidden = {field.name: field.value or "" for field in form.xpath(".//input[@type='hidden']")}
        return self.post(form.action, data=hidden | fields)

    def submit(self, page, action, **changes):
        """As `fill_in`, with every field that the form shows too."""
        form, fields = _form(page, action), defaultdict(list)
        for name, value in form.form_values():
            fields[name].append(value)
        return self.post(form.action, data=fields | changes)

    def listed(self, query="", study="BP"):
        """The patients on a page of the worklist, in its order."""
        ids = {name: id for id, name in NAMES.items()}
        return [ids[link.text] for link in self.page(f"/studies/{study}?{query}").xpath("//a[@data-row]")]


def _form(page, action):
    return next(form for form in page.forms if form.action.partition("?")[0].endswith(action))


def parsed(response):
    return lxml.html.fromstring(response.text)


def text(shown):
    element = parsed(shown) if hasattr(shown, "status_code") else shown
    return " ".join(element.text_content().split())


def eventually(check):
    """For what the server does in the background."""
    deadline = time.monotonic() + 120
    while not check():
        assert time.monotonic() < deadline, "it did not happen"
        time.sleep(0.05)
