"""A parent can rule a patient out, so links that must not exist are tested beside those that must."""

from collections import Counter

import pytest

from model.terminology.datafiles import read_rows, values


@pytest.mark.parametrize(
    ("kind", "name", "group", "holds"),
    [
        ("drug", "simvastatin", "lipid-lowering drug", True),
        ("drug", "aspirin", "NSAID", True),
        ("drug", "aspirin", "antiplatelet", True),
        ("drug", "aspirin", "anticoagulant", False),
        ("drug", "acetaminophen", "NSAID", False),
        ("drug", "apixaban", "anticoagulant", True),
        ("drug", "apixaban", "vitamin K antagonist", False),
        ("drug", "penicillin G", "penicillin", True),
        ("drug", "cefazolin", "penicillin", False),
        ("drug", "pembrolizumab", "checkpoint inhibitor", True),
        ("drug", "pembrolizumab", "chemotherapy", False),
        ("drug", "FOLFOX", "platinum", True),
        ("drug", "fluorouracil", "platinum", False),
        ("drug", "ranibizumab", "anticancer therapy", False),
        ("drug", "insulin glargine", "oral antidiabetic", False),
        ("drug", "tamsulosin", "antihypertensive", False),
        ("drug", "ciprofloxacin", "QT-prolonging drug", True),
        ("drug", "darunavir", "CYP3A4 inhibitor", True),
        ("drug", "oxcarbazepine", "strong CYP3A4 inducer", False),
        ("drug", "teriflunomide", "immunosuppressant", True),
        ("drug", "trastuzumab deruxtecan", "monoclonal antibody", True),
        ("drug", "influenza vaccine", "live vaccine", False),
        ("procedure", "coronary artery bypass graft", "major surgery", True),
        ("procedure", "coronary stent", "coronary revascularization", True),
        ("procedure", "percutaneous coronary intervention", "surgery", False),
        ("procedure", "cataract surgery", "major surgery", False),
        ("procedure", "central venous catheter", "surgery", False),
        ("procedure", "kidney transplant", "organ transplant", True),
        ("procedure", "corneal transplant", "organ transplant", False),
        ("procedure", "hysterectomy", "surgical sterilization", True),
        ("procedure", "oophorectomy", "surgical sterilization", False),
        ("procedure", "chest X-ray", "radiation therapy", False),
    ],
)
def test_is_a(vocabulary, kind, name, group, holds):
    assert vocabulary[f"{kind}:{name}"].is_a(vocabulary[f"{kind}:{group}"]) is holds


@pytest.mark.parametrize("table", ["procedures", "measurements"])
def test_a_code_belongs_to_one_row(table):
    codes = Counter(code for row in read_rows(table) for code in values(row["codes"]))
    assert [code for code, rows in codes.items() if rows > 1] == []
