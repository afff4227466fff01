"""Starting from the patient: finding one, their studies, and the sheet."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.store.accounts import add_account, grant
from agent.store.studies import add_study
from agent.store.tables.staff import Role
from agent.web.mrn_lists import MOST_MRNS, MrnList, read_mrns
from model.chart import Note
from model.dates import When
from model.errors import InputError
from model.study import Criterion, Section
from tests.agent.hospital import asthmatic, hypertensive, make_study, stroke
from tests.agent.web.clinic import NAMES, USUAL, eventually, text

MR = {"coding": [{"code": "MR"}]}


def person(id, mrn, name):
    return hypertensive(id, identifier=[{"type": MR, "value": mrn}], name=[{"family": name}])


def refusal(id):
    scope = {"coding": [{"code": "research"}]}
    fixed = {"resourceType": "Consent", "id": f"{id}-no", "status": "active", "scope": scope}
    return fixed | {"patient": {"reference": f"Patient/{id}"}, "provision": {"type": "deny"}}


def find(desk, words):
    return desk.page(desk.send_form("/patients", words=words).headers["location"])


def groups(page):
    return [(each.find("h2").text.strip(), each.xpath(".//h3/span[1]/text()")) for each in page.find_class("fit")]


@pytest.fixture
def hospital(ward):
    return ward(
        [*person("ann", "00500001", "Abara"), *person("cal", "00500002", "Cho"), stroke("cal"), *asthmatic("dee")]
    )


def test_a_patients_page_puts_each_of_my_studies_in_its_place_and_says_why(hospital):
    hospital, clinic = hospital
    day = str(clinic.today.replace(day=1))
    hospital.ehr.put(stroke("cal", day))
    lab = replace(
        make_study(id="LAB"), criteria=(*make_study().criteria, Criterion(Section.INCLUSION, "eGFR above 45"))
    )
    others = (make_study(id="PLAIN"), make_study("Stroke in the last 2 months", id="WAIT"), make_study(id="SECRET"))
    with clinic.site.store.writing() as session:
        for study in (lab, make_study(id="LUNG", disease="Asthma"), *others):
            add_study(session, study, cohort="all")
        grant(session, add_account(session, "doc", Role.VIEWER, password=None), ["BP", "LAB", "LUNG", "PLAIN", "WAIT"])
    hospital.run("BP", "SECRET", as_of=None)
    page = find(clinic.desk("doc"), " 00500002 ")
    assert groups(page) == [
        ("Fits", ["PLAIN"]),
        ("One test away", ["LAB"]),
        ("Fits after a wait", ["WAIT"]),
        ("One criterion away", ["BP"]),
        ("For other patients", ["LUNG"]),
    ]
    assert all(why in text(page) for why in ("Needs: eGFR above 45", "Eligible from", "Excluded: History of stroke"))
    assert "asthma" in text(page.find_class("unrelated")[0].find_class("why")[0]).lower() and "SECRET" not in text(page)


def test_someone_unread_is_fetched_opened_only_by_who_asked_and_kept_once_taken_up(hospital):
    hospital, clinic = hospital
    for resource in person("new", "00500003", "Newcomer"):
        hospital.ehr.put(resource)
    desk = clinic.desk("ada")
    address = desk.send_form("/patients", words="00500003").headers["location"]
    page = desk.page(address)
    assert groups(page) == [("Fits", ["BP"])] and "500003" not in address
    assert clinic.desk("ada").get(address).status_code == 404 and clinic.line("new") is None
    desk.fill_in(page, "/take-up")
    assert clinic.line("new").decision.status == "screening"
    eventually(lambda: hospital.statuses().get("new") == "screening")


def test_one_who_refused_looks_like_an_mrn_that_nobody_has(hospital):
    hospital, clinic = hospital
    for resource in (*person("new", "00500003", "Newcomer"), refusal("new")):
        hospital.ehr.put(resource)
    desk = clinic.desk("ada")
    assert text(find(desk, "00500003")) == text(find(desk, "00500009")) and "Nobody found" in text(
        find(desk, "newcomer")
    )
    assert desk.get(f"/patients/{clinic.key('new')}").status_code == 404 and not clinic.chart("new").visits


def test_an_ehr_that_is_down_is_not_taken_for_a_wrong_mrn(hospital):
    hospital, clinic = hospital
    hospital.ehr.down = True
    response = clinic.desk("ada").send_form("/patients", words="00500003")
    assert response.status_code == 503 and "Nobody found" not in text(response)


def test_a_name_is_found_only_among_my_own_studies_patients(clinic):
    def names(account, words):
        return find(clinic.desk(account), words).xpath("//a[@data-row]/text()")

    assert (names("kim", "lucja x"), names("kim", "voss"), names("oli", "voss")) == ([NAMES["dot"]], [], [NAMES["fay"]])
    assert names("ada", "ulrich") == []


def test_a_tumour_boards_sheet_gives_the_tumours_history(clinic):
    note = Note(
        "DocumentReference/o", When.year(2024), "Diagnosis: lung adenocarcinoma, stage IV. EGFR L858R detected."
    )
    clinic.change_chart("fay", notes=(note,))
    clinic.screen("fay", *USUAL, study="OTHER")
    desk = clinic.desk("oli")
    page = desk.page(desk.send_form("/patients/sheet", mrns="00771005").headers["location"])
    assert all(words in text(page.find_class("brief")[0]) for words in ("adenocarcinoma", "IV", "L858R"))


def test_a_pasted_schedule_gives_a_sheet_in_its_order_that_accounts_for_every_line(hospital):
    _, clinic = hospital
    desk, pasted = (
        clinic.desk("ada"),
        "Time\tPatient\tMRN\r\n09:00\tCho, C\t500002\r\n09:30\tAbara\t00500001\r\n10:00\tZed\t00599999",
    )
    page = desk.page(desk.send_form("/patients/sheet", mrns=pasted).headers["location"])
    cho, abara = map(text, page.find_class("case"))
    assert "MRN00500002" in cho and "None of your studies fits" in cho and "Cerebral infarction" in cho
    assert "Fits A study of Hypertension" in abara
    assert "Not screened: 00599999." in text(page) and "on line 1 " in text(page)
    assert [row.detail for row in clinic.audit(patients=[clinic.key("cal")])] == ["sheet"]


@pytest.mark.parametrize(
    ("pasted", "mrns", "unread"),
    [
        ("00123456, 00234567;00123456\n\n", ("00123456", "00234567"), ()),
        ('\ufeff"E123456"\xa0\r12-34-567 8', ("E123456", "12-34-567"), ()),
        ("1. Doe, Jane (67 F) MRN:123456 DOB 03/04/1958 (202) 555-0101\n2. Roe, born 1950", ("123456",), (2,)),
        ("2025-03-04T09:00,202-555-0101,4-Mar-2025,MRN#7654321", ("7654321",), ()),
        ("MRN\n17\n204", ("17", "204"), (1,)),
        ('482,913\n"7,712,045"\n5\xa0512\xa0093\n943 476 5919', ("482913", "7712045", "5512093", "9434765919"), ()),
        (
            "482913.0\n\uff17\uff17\uff11\uff12\uff10\n#DIV/0!\n123456,234567",
            ("482913", "77120", "123456", "234567"),
            (3,),
        ),
        ("Name\tMRN\tZIP\nDoe\t482913\t20001\n\nRoe\t\t20002\nalso 7712045", ("482913", "7712045"), (1, 4)),
        ('Name,DOB,Medical Record #\n"Doe, Jane",21248,482913', ("482913",), (1,)),
    ],
)
def test_mrns_are_told_from_dates_phones_ages_and_row_numbers(pasted, mrns, unread):
    assert read_mrns(pasted) == MrnList(mrns, unread)


def test_an_mrn_that_a_spreadsheet_rounded_is_refused():
    with pytest.raises(InputError, match=r"rounded 4\.82913E\+11"):
        read_mrns("123456\n4.82913E+11")


@given(
    st.lists(st.from_regex(r"[A-Z]?[0-9]{5,10}", fullmatch=True), min_size=1, unique=True),
    st.sampled_from(["\r\n", ", ", "\t", ";"]),
)
def test_any_plain_list_is_read_whole(mrns, between):
    assert list(read_mrns(between.join(mrns)).mrns) == mrns


@pytest.mark.parametrize(
    "pasted", ["", "no numbers here", " ".join(str(10**6 + n) for n in range(MOST_MRNS + 1)), "1" * 10**6], ids=len
)
def test_a_list_with_none_or_too_many_is_refused(pasted):
    with pytest.raises(InputError):
        read_mrns(pasted)
