"""Whole notes, and the words that could wrongly rule a patient out."""

from tests.model.invented import dx, icd, note, rx
from tests.model.judges.rules.cases import MET, NOT_MET, UNKNOWN
from tests.model.reading.tumours.cases import verdicts

HISTORY = """ONCOLOGY HISTORY

Oncology History Overview Note
58 y.o. female with left breast cancer.

Malignant neoplasm of upper-outer quadrant of left breast in female, estrogen receptor positive (CMS/HCC)
6/12/2017 Initial Diagnosis
Malignant neoplasm of upper-outer quadrant of left breast

7/5/2017 Cancer Staged
Staging form: Breast, AJCC 7th Edition
- Pathologic: Stage IIB (T2, N1a, cM0) - Signed by A Smith, MD on 7/5/2017
Estrogen receptor status: Positive
Progesterone receptor status: Positive
HER2 status: Negative

8/1/2017 - 11/14/2017 Chemotherapy
DOXOrubicin (ADRIAMYCIN) chemo injection 108 mg, 60 mg/m2, Intravenous, Once, 4 of 4 cycles
cyclophosphamide (CYTOXAN) 1,080 mg in sodium chloride 0.9 % 250 mL chemo IVPB, 600 mg/m2, Once, 4 of 4 cycles
PACLitaxel (TAXOL) 315 mg in sodium chloride 0.9 % 500 mL chemo IVPB, 175 mg/m2, 4 of 4 cycles

2/1/2018 - 3/3/2022 Hormone Therapy
Anastrozole

3/3/2022 Progression
Bone biopsy: metastatic carcinoma, ER 90%, PR 0%, HER2 1+

3/21/2022 - 10/30/2023 Targeted Therapy
Fulvestrant + palbociclib

10/30/2023 Progression
New liver metastases. Guardant: ESR1 Y537S.
"""
LETTER = """Dear Dr Jones,
Diagnosis: Metastatic adenocarcinoma of the caecum (RAS/BRAF wild type, MMR proficient)
Background: Hemicolectomy March 2021 (pT3 N2 M0). Adjuvant CAPOX completed September 2021. Liver relapse June 2022.
Treatment to date: FOLFIRI and cetuximab July 2022 - May 2023, progression. Currently on Lonsurf.
I reviewed Mr X today. His CT shows stable disease.
"""
CONSULT = (
    "Mr. Y is a 71 yo M with h/o prostate cancer (Gleason 7, s/p RP 2012, NED) and newly diagnosed stage IV "
    "lung adenocarcinoma with mets to bone and liver. NGS showed KRAS G12C, PD-L1 60%. He has not yet started "
    "therapy. We discussed pembrolizumab monotherapy vs carbo/pem/pembro. Second line would be sotorasib."
)
LYMPHOMA = """DLBCL, stage IVB, dx 3/2021.
- R-CHOP x6 (4/2021-8/2021), CR
- Relapse 2/2022: R-GDP x2, PR, then BEAM/ASCT 6/2022
- Relapse 1/2023: axi-cel 3/2023
- 12/2023 PET with PD
"""
test_whole_notes = verdicts(
    ("+ HR-positive, HER2-negative metastatic breast cancer", HISTORY, MET),
    ("+ Stage IV breast cancer", HISTORY, MET),
    ("+ ESR1 mutation", HISTORY, MET),
    ("+ Progression on or after a CDK4/6 inhibitor", HISTORY, MET),
    ("+ No prior chemotherapy for metastatic disease", HISTORY, UNKNOWN),
    ("+ No more than 2 prior lines of therapy for metastatic disease", HISTORY, UNKNOWN),
    ("+ No more than 1 prior line of endocrine therapy in the metastatic setting", HISTORY, UNKNOWN),
    ("+ No prior systemic therapy for advanced disease", HISTORY, NOT_MET),
    ("+ No more than 1 prior line of chemotherapy", HISTORY, UNKNOWN),
    ("+ HER2-low breast cancer", HISTORY, MET),
    ("+ RAS wild-type metastatic colorectal cancer", LETTER, MET),
    ("+ Stage IV colorectal cancer", LETTER, MET),
    ("+ Progressed on irinotecan", LETTER, MET),
    ("+ At least 2 prior lines for metastatic disease", LETTER, MET),
    ("+ At most 1 prior line for metastatic disease", LETTER, NOT_MET),
    ("+ MSI-H", LETTER, NOT_MET),
    ("+ Previously untreated stage IV NSCLC", CONSULT, MET),
    ("+ KRAS G12C-mutated NSCLC", CONSULT, MET),
    ("- Prior checkpoint inhibitor", CONSULT, NOT_MET),
    ("- Prior KRAS inhibitor", CONSULT, NOT_MET),
    ("+ PD-L1 TPS ≥ 50%", CONSULT, MET),
    ("+ Metastatic prostate cancer", CONSULT, NOT_MET),
    ("+ At least one prior line of therapy for NSCLC", CONSULT, UNKNOWN),
    ("+ Relapsed or refractory DLBCL after at least 2 prior lines of therapy", LYMPHOMA, MET),
    ("+ No more than 3 prior lines", LYMPHOMA, MET),
    ("+ No more than 1 prior line", LYMPHOMA, NOT_MET),
    ("+ Stage III or IV DLBCL", LYMPHOMA, MET),
    ("- Prior CAR-T therapy", LYMPHOMA, MET),
)

test_what_only_looks_like_a_stage_or_a_spread = verdicts(
    ("+ Stage II-III breast cancer", "Stage II breast cancer. Mammogram: new 2 cm mass. No bone lesions.", MET),
    ("+ Stage II-III colon cancer", "Stage III colon cancer. CT: no liver metastases.", MET),
    ("+ Stage II-III colon cancer", "Stage III colon cancer, metastatic to 3 of 20 nodes.", MET),
    (
        "+ Stage II-III colon cancer",
        "Stage III colon cancer. Metastatic adenocarcinoma present in pericolic lymph nodes.",
        MET,
    ),
    (
        "+ Stage II-III colon cancer",
        "Stage III colon cancer. Metastatic deposit measures 4 mm, with extranodal extension.",
        MET,
    ),
    (
        "+ Stage II-III colon cancer",
        "Stage III colon cancer. Adjuvant therapy lowers the chance of metastatic recurrence.",
        MET,
    ),
    ("+ Stage II-III colon cancer", "Stage III colon cancer. CT to rule out metastases.", MET),
    ("+ Stage II-III colon cancer", "Stage III colon cancer. Metastatic workup negative.", MET),
    ("+ Stage II-III colon cancer", "Stage III colon cancer. Metastatic disease: none.", MET),
    ("+ Stage II-III colon cancer", "Stage III colon cancer. Staging scans were negative for metastatic disease.", MET),
    ("+ Stage II-III colon cancer", "Stage III colon cancer. Liver lesions are cysts, not metastases.", MET),
    ("+ Stage II-III colon cancer", "Stage III colon cancer. Liver lesion, hemangioma versus metastasis.", MET),
    (
        "+ Stage II-III colon cancer",
        "Stage III colon cancer. He met with the surgeon. He tolerates 4 METs. Achieved 7 mets on the treadmill.",
        MET,
    ),
    (
        "+ Stage II-III colon cancer",
        "Stage III colon cancer. In metastatic disease, bevacizumab is added, but not here.",
        MET,
    ),
    ("+ Stage II-III colon cancer", "Stage III colon cancer. She worries it has spread to the liver.", MET),
    ("+ Stage II-III colon cancer", [dx("Colon cancer"), icd("C77.2"), note("Stage IIIB.")], MET),
    ("+ Stage III melanoma", "Stage IIIC melanoma with in-transit metastases.", MET),
    ("+ Stage III melanoma", "Stage III melanoma, metastatic to the left groin.", MET),
    ("+ Stage III melanoma", "Metastatic melanoma, stage IIIB, s/p axillary dissection.", MET),
    ("+ Stage III NSCLC", "Stage IIIA NSCLC. 4R: metastatic adenocarcinoma.", MET),
    (
        "+ Stage III-IVB head and neck cancer",
        "Metastatic squamous cell carcinoma of the neck, from a tonsil cancer, stage IVA (T2 N2b M0).",
        MET,
    ),
    ("+ Non-metastatic head and neck cancer", "Tonsil cancer with cervical metastases, T2 N1 M0.", UNKNOWN),
    (
        "+ Locally advanced pancreatic cancer without distant metastases",
        "Locally advanced pancreatic cancer, no metastases.",
        MET,
    ),
    ("- Distant metastases", "Stage IVA cervical cancer invading the bladder.", NOT_MET),
    ("- Distant metastases", "Grade IV glioblastoma (WHO stage 4).", NOT_MET),
    ("- Metastatic disease", "Stage IV Hodgkin lymphoma.", NOT_MET),
    ("+ Stage I-III breast cancer", "Breast cancer stage II. Stage IV endometriosis.", MET),
    (
        "+ Stage I-III breast cancer",
        "Breast cancer stage II. Chronic kidney disease, stage IV, followed by nephrology.",
        MET,
    ),
    ("+ Stage I-III breast cancer", "Breast cancer stage II. Liver disease (Metavir stage 4).", MET),
    ("+ Stage I-III breast cancer", "Breast cancer stage II.\nSacral wound\nStage: 4", MET),
    ("+ Stage I-III breast cancer", "Breast cancer, early stage 4 years ago.", UNKNOWN),
    ("+ Stage IV breast cancer", "Breast cancer. Second stage 1 week after expander.", UNKNOWN),
)

test_what_only_looks_like_a_line_or_a_progression = verdicts(
    ("+ No prior chemotherapy for metastatic disease", "Stage IV breast cancer. Chemotherapy teaching completed.", MET),
    ("+ No prior chemotherapy for metastatic disease", "Stage IV breast cancer. Port placed for chemotherapy.", MET),
    ("+ No prior chemotherapy for metastatic disease", "Stage IV breast cancer. C1D1 paclitaxel on 2/1/2024.", MET),
    (
        "+ No prior chemotherapy for metastatic disease",
        "Stage IV breast cancer. She had adjuvant TC in 2015 and received carboplatin then too.",
        UNKNOWN,
    ),
    ("+ No prior chemotherapy for metastatic disease", "Stage IV breast cancer. Received AC-T in 2015.", UNKNOWN),
    ("+ No prior chemotherapy for metastatic disease", "Stage IV breast cancer, s/p mastectomy and AC-T.", UNKNOWN),
    (
        "+ No prior chemotherapy for metastatic disease",
        [dx("Stage IV breast cancer"), rx("paclitaxel IVPB", 2, "planned")],
        MET,
    ),
    (
        "+ No prior chemotherapy for metastatic disease",
        [dx("Stage IV breast cancer", 30), rx("paclitaxel IVPB", 2000, "ended")],
        UNKNOWN,
    ),
    (
        "+ No prior systemic therapy for metastatic disease",
        [dx("Breast cancer", 2000), rx("anastrozole", 1800), rx("anastrozole", 15), dx("Bone metastases", 20)],
        UNKNOWN,
    ),
    (
        "+ No prior systemic therapy for metastatic disease",
        [dx("Breast cancer", 2000), rx("anastrozole", 30), dx("Bone metastases", 20)],
        UNKNOWN,
    ),
    (
        "+ No prior systemic therapy for metastatic disease",
        "Stage IV colon cancer. Rheumatoid arthritis, on methotrexate. Lupus treated with cyclophosphamide in 1999.",
        MET,
    ),
    (
        "+ No prior systemic therapy for metastatic disease",
        [dx("Stage IV colon cancer", 30), rx("bevacizumab intravitreal injection", 10, "ended")],
        MET,
    ),
    (
        "+ Treatment-naive metastatic urothelial carcinoma",
        "Stage IV bladder cancer. Prior intravesical BCG and mitomycin.",
        UNKNOWN,
    ),
    ("+ Previously untreated multiple myeloma", "Myeloma. Dara-RVd education given. Starts Monday.", MET),
    ("+ Previously untreated AML", "AML, on hydroxyurea for count control.", MET),
    (
        "- Progression on a PARP inhibitor",
        "Ovarian cancer, on olaparib maintenance after progression on topotecan.",
        UNKNOWN,
    ),
    ("- Progression on a PARP inhibitor", "Ovarian cancer. Olaparib since May; neuropathy has progressed.", NOT_MET),
    ("- Progression on a PARP inhibitor", "Ovarian cancer. Continue olaparib until progression.", NOT_MET),
    ("- Progression on a PARP inhibitor", "Ovarian cancer, on olaparib with renal failure.", NOT_MET),
    ("- Progression on a PARP inhibitor", "Ovarian cancer, on olaparib, with refractory nausea.", NOT_MET),
    ("- Progression on a PARP inhibitor", "On olaparib for relapsed ovarian cancer.", UNKNOWN),
)
