"""mCODE's elements, from resources to a tumour's history."""

from datetime import date

import pytest

from fhir_adapters.resources.chart import build_chart
from model.reading.chart import read_chart
from tests.model.judges.rules.cases import MET, NOT_MET, UNKNOWN, judgment_of

LOINC, SNOMED = "http://loinc.org", "http://snomed.info/sct"
MCODE = "http://hl7.org/fhir/us/mcode/StructureDefinition/mcode-"


def coded(code, display="", system=SNOMED):
    return {"coding": [{"system": system, "code": code, **({"display": display} if display else {})}]}


def condition(name, **fields):
    code = {"text": name} if isinstance(name, str) else name
    return {"resourceType": "Condition", "code": code, "recordedDate": "2024-01-02", **fields}


def observation(loinc, value=None, **fields):
    value = {"valueCodeableConcept": value} if value else {}
    return {
        "resourceType": "Observation",
        "status": "final",
        "code": coded(loinc, system=LOINC),
        "effectiveDateTime": "2024-01-03",
        **value,
        **fields,
    }


def variant(gene, verdict="LA9633-4", **parts):
    codes = {"gene": "48018-6", "protein": "48005-3", "kind": "48019-4", "significance": "53037-8", "origin": "48002-0"}
    values = {"gene": gene, **{name: {"text": text} for name, text in parts.items()}}
    component = [
        {"code": coded(codes[name], system=LOINC), "valueCodeableConcept": each} for name, each in values.items()
    ]
    return observation("69548-6", coded(verdict, system=LOINC), component=component)


def chart_of(*resources):
    own = [{"id": f"r{n}", "subject": {"reference": "Patient/p"}, **each} for n, each in enumerate(resources)]
    chart = build_chart("p", [{"resourceType": "Patient", "id": "p", "gender": "female"}, *own])
    assert not chart.gaps
    return chart


LUNG, EGFR, KRAS = condition("Lung cancer"), coded("HGNC:3236"), coded("HGNC:6407", "KRAS")
OF_SECOND = {"focus": [{"reference": "Condition/r1"}]}
TISSUE = [
    {
        "url": MCODE + "histology-morphology-behavior",
        "valueCodeableConcept": coded("35917007", "Adenocarcinoma (morphologic abnormality)"),
    }
]


@pytest.mark.parametrize(
    ("criterion", "resources", "verdict"),
    [
        ("+ Stage IIIA lung cancer", [condition("Lung cancer", stage=[{"summary": coded("3A")}])], MET),
        ("+ Stage IV lung cancer", [condition("Lung cancer", stage=[{"summary": {"text": "IB"}}])], NOT_MET),
        ("+ Stage IV lung cancer", [LUNG, observation("21902-2", coded("1", "Stage 4 (qualifier value)"))], MET),
        (
            "+ T3 or T4 lung cancer",
            [LUNG, observation("21905-5", coded("1", "American Joint Committee on Cancer cT3 (qualifier value)"))],
            MET,
        ),
        ("+ Metastatic lung cancer", [LUNG, observation("21907-1", coded("cM1b"))], MET),
        (
            "+ Stage IV lung cancer",
            [LUNG, condition("Breast cancer"), observation("21908-9", coded("1A"), **OF_SECOND)],
            UNKNOWN,
        ),
        (
            "+ Stage I breast cancer",
            [LUNG, condition("Breast cancer"), observation("21908-9", coded("1A"), **OF_SECOND)],
            MET,
        ),
        ("+ Stage IV lung cancer", [LUNG, condition("Breast cancer"), observation("21908-9", coded("1A"))], UNKNOWN),
        ("+ Lung adenocarcinoma", [condition("Lung cancer", extension=TISSUE)], MET),
        ("- Liver metastases", [LUNG, condition(coded("128462008"), bodySite=[coded("10200004")])], MET),
        (
            "- Brain metastases",
            [LUNG, condition("Secondary cancer", bodySite=[coded("1", "Structure of left cerebellum")])],
            MET,
        ),
        ("+ EGFR exon 19 deletion", [LUNG, variant(EGFR, protein="NP_005219.2:p.(Glu746_Ala750del)")], MET),
        ("+ EGFR mutation", [LUNG, variant(EGFR, "LA9634-2")], NOT_MET),
        ("+ EGFR mutation", [LUNG, variant(EGFR, protein="p.A289V", significance="Uncertain significance")], UNKNOWN),
        ("+ EGFR mutation", [LUNG, variant(EGFR, kind="Amplification")], UNKNOWN),
        ("+ KRAS G12C mutation", [LUNG, variant(KRAS, protein="p.Gly12Asp", origin="Somatic")], NOT_MET),
        (
            "+ HER2-positive breast cancer",
            [condition("Breast cancer"), observation("48676-1", coded("LA6577-6", system=LOINC))],
            NOT_MET,
        ),
        ("+ PR-positive breast cancer", [condition("Breast cancer"), observation("85339-0", coded("10828004"))], MET),
        ("+ PD-L1 TPS ≥ 50%", [LUNG, observation("83053-9", valueQuantity={"value": 60, "unit": "%"})], MET),
        ("+ Progressive lung cancer", [LUNG, observation("97509-4", coded("271299001"))], MET),
        ("+ ECOG 0-1", [observation("89247-1", coded("422894000"))], NOT_MET),
        (
            "+ ECOG 0-1",
            [observation("89262-0", coded("LA9623-5", "Restricted in physically strenuous activity", LOINC))],
            MET,
        ),
    ],
)
def test_a_coded_tumour_answers_a_criterion(criterion, resources, verdict, vocabulary):
    judgment = judgment_of(criterion, chart_of(*resources), vocabulary)
    assert judgment.verdict == verdict, judgment.explanation


def test_an_order_with_curative_intent_is_adjuvant(vocabulary):
    intent = [{"url": MCODE + "procedure-intent", "valueCodeableConcept": coded("373808002")}]
    order = {"resourceType": "MedicationRequest", "status": "completed", "intent": "order", "authoredOn": "2023-05-01"}
    order |= {"medicationCodeableConcept": {"text": "cisplatin"}, "extension": intent}
    (tumour,) = read_chart(chart_of(LUNG, order), vocabulary, date(2024, 1, 15)).tumours
    assert [(line.name, line.intent) for line in tumour.lines] == [("cisplatin", "adjuvant")]
