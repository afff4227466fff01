from tests.model.invented import done, dx, note, rx
from tests.model.judges.rules.cases import MET, NOT_MET, UNKNOWN
from tests.model.reading.tumours.cases import verdicts

EPIC = """Oncology History
Malignant neoplasm of sigmoid colon
3/2/2020  Cancer Staged
    Staging form: Colon and Rectum, AJCC 8th Edition
    - Pathologic stage from 3/2/2020: Stage IIIB (pT3, pN1a, cM0)
4/6/2020 - 9/21/2020  Chemotherapy
    Plan name: OP COLON mFOLFOX6
    Treatment goal: Curative
    Line of treatment: Adjuvant
2/7/2022  Relapse/Recurrence
    Liver metastases
3/1/2022 - 1/10/2023  Chemotherapy
    Plan name: OP COLON FOLFIRI + BEVACIZUMAB
    Treatment goal: Palliative
    Line of treatment: First Line
    Discontinue reason: Progression
2/6/2023 -  Chemotherapy
    Plan name: OP COLON TRIFLURIDINE-TIPIRACIL
    Line of treatment: Second Line
"""
ORDERS = [
    dx("Metastatic colon cancer", 900),
    rx("oxaliplatin IVPB", 880, "ended"),
    rx("fluorouracil infusion", 880, "ended"),
    rx("oxaliplatin IVPB", 760, "ended"),
    rx("irinotecan IVPB", 500, "ended"),
    rx("fluorouracil infusion", 500, "ended"),
    rx("regorafenib 40 mg tablet", 100),
]

test_counting_lines = verdicts(
    ("+ No more than 2 prior lines of therapy", EPIC, UNKNOWN),
    ("+ No more than 2 prior lines of therapy for metastatic disease", EPIC, MET),
    ("+ No more than 1 prior line of therapy for metastatic disease", EPIC, NOT_MET),
    ("+ At least 3 prior lines of therapy", ORDERS, MET),
    ("+ At most 2 prior lines of therapy", ORDERS, NOT_MET),
    ("+ At most 3 prior lines of therapy", ORDERS, MET),
    ("+ At most 2 prior lines of chemotherapy", ORDERS, MET),
    ("+ At most 2 prior lines", "Stage IV colon cancer s/p FOLFOX, then FOLFIRI, then regorafenib.", NOT_MET),
    ("+ At most 2 prior lines", "mCRC. First line: CAPOX. Second line: irinotecan. Third line: fruquintinib.", NOT_MET),
    ("+ At most 2 prior lines", "Metastatic breast cancer, now on 4th line eribulin.", NOT_MET),
    ("+ At most 2 prior lines", "Myeloma, heavily pretreated with 5 prior lines of therapy.", NOT_MET),
    ("+ At most 2 prior lines", "Myeloma. Prior lines of therapy: 4", NOT_MET),
    ("+ At most 2 prior lines", "mCRC. 1L FOLFOX, 2L FOLFIRI. Third-line options include Lonsurf or regorafenib.", MET),
    ("+ At most 2 prior lines", "mCRC. 1L FOLFOX, 2L FOLFIRI. Will start 3L Lonsurf next week.", MET),
    ("+ At most 2 prior lines", "Lung cancer, on 3L NC. Got 4L of saline.", MET),
    ("+ At most 1 prior line", "Stage IV NSCLC. Carbo/pem/pembro x4, then maintenance pem/pembro.", MET),
    (
        "+ At most 1 prior line",
        "Stage IV NSCLC. Received cisplatin/pemetrexed, changed to carboplatin/pemetrexed.",
        MET,
    ),
    ("+ At most 1 prior line", "Myeloma. RVd x4, melphalan and ASCT, then lenalidomide maintenance.", MET),
    ("+ At most 1 prior line", "Stage IV RCC. Sunitinib stopped for toxicity, switched to pazopanib.", UNKNOWN),
    ("+ At most 1 prior line", "Breast cancer s/p ddAC followed by paclitaxel, then anastrozole.", UNKNOWN),
    ("+ At least 2 prior lines", "Stage IV NSCLC, progressed on carbo/pemetrexed and then on docetaxel.", MET),
    ("+ At least 2 prior lines", "Stage IV NSCLC, currently on first-line pembrolizumab.", NOT_MET),
    ("+ At least 2 prior lines", [note("Stage IV NSCLC, currently on first-line pembrolizumab.", 300)], UNKNOWN),
    ("+ At least 2 prior lines", "Stage IV NSCLC. She had carboplatin/pemetrexed elsewhere.", UNKNOWN),
    ("+ At least one prior line of therapy", "Stage IV NSCLC, treatment-naive.", NOT_MET),
    ("+ 1 to 3 prior lines including lenalidomide", "Myeloma. 1L VRd. 2L DPd.", MET),
    (
        "- More than 3 prior chemotherapy regimens",
        "Ovarian cancer. She has had four previous chemotherapy regimens.",
        MET,
    ),
)

test_untreated = verdicts(
    ("+ Treatment-naive for metastatic disease", "Colon cancer, adjuvant FOLFOX in 2020. Now liver metastases.", MET),
    ("+ Treatment-naive for metastatic disease", "Stage IV colon cancer, on FOLFOX since October 2023.", NOT_MET),
    ("+ Treatment-naive for metastatic disease", "Metastatic breast cancer. She had tamoxifen years ago.", UNKNOWN),
    ("+ Treatment-naive for metastatic disease", "Stage IV NSCLC. Discussed carbo/pem/pembro versus a trial.", MET),
    ("+ Treatment-naive for metastatic disease", "Stage IV NSCLC. Plan: first-line osimertinib.", MET),
    ("+ Treatment-naive for metastatic disease", "Stage IV NSCLC. Standard of care is first-line pembrolizumab.", MET),
    ("+ Treatment-naive for metastatic disease", "Stage IV NSCLC. Pembrolizumab teaching done today.", UNKNOWN),
    ("+ Treatment-naive for metastatic disease", "Stage IV NSCLC. She declined first-line chemotherapy.", MET),
    ("+ Previously untreated metastatic NSCLC", "Stage IV NSCLC, C3D1 carboplatin/paclitaxel today.", NOT_MET),
    ("+ Previously untreated metastatic NSCLC", "Stage IV NSCLC. History of breast cancer, treated with AC-T.", MET),
    ("+ Previously untreated metastatic NSCLC", [dx("Stage IV NSCLC"), rx("methotrexate 2.5 mg tablet")], MET),
    ("+ Previously untreated metastatic NSCLC", [dx("Stage IV NSCLC"), rx("fluorouracil 5% cream")], MET),
    ("+ Previously untreated metastatic NSCLC", "Stage IV NSCLC. Outside CT shows disease progression.", UNKNOWN),
    ("+ Previously untreated DLBCL", "DLBCL s/p R-CHOP x6.", NOT_MET),
    ("- Prior chemotherapy for metastatic disease", "Stage IV breast cancer, on 1L letrozole/palbo.", NOT_MET),
    ("- Prior chemotherapy", "Ovarian cancer. Has completed five of planned six cycles of chemotherapy.", MET),
    ("- Prior platinum", "NSCLC s/p carbo/pem x4.", MET),
    ("- Prior anthracycline", "Breast cancer. Neoadjuvant ddAC x4.", MET),
    ("- Prior anthracycline", "Breast cancer. Left AC joint pain; on AC for a DVT.", NOT_MET),
)

test_progression = verdicts(
    ("+ Progression on or after irinotecan", EPIC, MET),
    ("+ Progressed on osimertinib", "NSCLC. Started osi 1/2022, POD 11/2023.", MET),
    ("+ Progressed on osimertinib", "Osimertinib-resistant NSCLC.", MET),
    ("+ Progressed on osimertinib", "NSCLC. Tagrisso was discontinued for progression.", MET),
    ("+ Progressed on osimertinib", "NSCLC. No progression on osimertinib; continue.", NOT_MET),
    ("+ Progressed on osimertinib", "NSCLC, on osimertinib. At progression on osimertinib we would rebiopsy.", UNKNOWN),
    ("+ Progressed on osimertinib", "NSCLC. Progressed on erlotinib, now on osimertinib.", UNKNOWN),
    ("+ Progressed on osimertinib", "NSCLC. Progressed on erlotinib. Started osimertinib 3/2023.", UNKNOWN),
    ("+ Progressed on osimertinib", "NSCLC. Started osimertinib after progression on erlotinib.", UNKNOWN),
    (
        "+ Progressed on osimertinib",
        [dx("NSCLC"), rx("osimertinib", 400), note("IMPRESSION: Disease progression.")],
        MET,
    ),
    (
        "+ Progressed on osimertinib",
        [dx("NSCLC"), rx("osimertinib", 40), note("IMPRESSION: Disease progression.", 50)],
        UNKNOWN,
    ),
    ("+ Progressed on a platinum and a checkpoint inhibitor", "NSCLC with PD after carbo/pem/pembro.", MET),
    (
        "+ Progressed on a platinum and a checkpoint inhibitor",
        "NSCLC, progressed through cisplatin and nivolumab.",
        MET,
    ),
    ("+ Progressed on a platinum and a checkpoint inhibitor", "NSCLC with PD after carboplatin/paclitaxel.", UNKNOWN),
    ("+ Progressed on or intolerant to sorafenib", "HCC. She did not tolerate sorafenib.", MET),
    ("+ Progressed on sorafenib", "HCC. She did not tolerate sorafenib.", UNKNOWN),
    ("- Refractory to daratumumab", "Daratumumab-refractory myeloma.", MET),
    ("- Refractory to bortezomib", "Myeloma.\n1/2018-5/2018 VCd x4.\n6/2023 Relapse.", UNKNOWN),
    (
        "- Relapse after stem cell transplant",
        [done("Autologous stem cell transplant", 900), note("11/2023 Relapsed myeloma.")],
        MET,
    ),
    (
        "- Relapse after stem cell transplant",
        [done("Autologous stem cell transplant", 90), note("Myeloma, in VGPR.")],
        NOT_MET,
    ),
)
