from tests.model.invented import dx, icd, note, result
from tests.model.judges.rules.cases import MET, NOT_MET, UNKNOWN
from tests.model.reading.tumours.cases import verdicts

SYNOPTIC = """FINAL DIAGNOSIS
Colon, sigmoid, resection: Invasive adenocarcinoma.
Lymph nodes: Metastatic carcinoma in three of nineteen lymph nodes (3/19).

PATHOLOGIC STAGE CLASSIFICATION (pTNM, AJCC 8th Edition)
pT Category: pT4a
pN Category: pN1b
Distant Metastasis (pM): Not applicable
"""

test_stage = verdicts(
    ("+ Stage IIIB or IV NSCLC", "NSCLC, stage 3b.", MET),
    ("+ Stage IIIB or IV NSCLC", "Stage IIIA NSCLC.", NOT_MET),
    ("+ Stage IIIB or IV NSCLC", "Stage III NSCLC.", UNKNOWN),
    ("+ Stage IIIB or IV NSCLC", "Stage IIIC NSCLC.", UNKNOWN),
    ("+ Stage IIIB-IV NSCLC", "Stage IIIC NSCLC.", MET),
    ("+ Stage IIIB-IV NSCLC", "NSCLC. The stage is pending.", UNKNOWN),
    ("+ Stage IB-IIIA NSCLC", "NSCLC, stage IA2.", NOT_MET),
    ("+ Stage II or III rectal cancer", "Rectal adenocarcinoma, clinical stage IIIB (cT3 cN1 cM0).", MET),
    ("+ Stage III ovarian cancer", "FIGO IIIC1 ovarian cancer with omental metastases.", MET),
    ("+ Stage IV colon cancer", "Colon cancer, T3N1M1a.", MET),
    ("+ Stage IV colon cancer", "Colon cancer, T3N1M0.", NOT_MET),
    ("+ Stage IV breast cancer", [icd("C50.911"), icd("C79.51")], MET),
    ("+ Stage IV breast cancer", [icd("C50.911"), icd("C77.3")], UNKNOWN),
    ("+ Stage IV breast cancer", "Breast cancer. CKD stage 4.", UNKNOWN),
    ("- Stage IV cancer", "Breast cancer. Stage 4 sacral pressure ulcer.", UNKNOWN),
    ("+ Stage IV melanoma", "Melanoma, stage IIB in 2019. Now with lung and liver mets.", MET),
    ("+ Stage IV melanoma", "Melanoma, stage IIB in 2019. Recurred in 2023.", UNKNOWN),
    ("+ Stage IV melanoma", "Stage IIB melanoma. New lung nodules, suspicious for metastases.", UNKNOWN),
    ("+ Stage IV melanoma", [note("Stage IIB melanoma.", 800)], UNKNOWN),
    ("+ Stage IV melanoma", [note("Stage IIB melanoma.", 800), note("Melanoma follow-up: NED.")], NOT_MET),
    ("+ Stage I-III breast cancer", "Stage II breast cancer in 2018, bone metastases since 2022.", NOT_MET),
    ("+ Stage I-III breast cancer at diagnosis", "Stage II breast cancer in 2018, bone metastases since 2022.", MET),
    ("+ Stage IV lung cancer", "Metastatic lung adenocarcinoma. PMH: stage I breast cancer.", MET),
    ("+ Stage IV lung cancer", "Lung cancer, staging under way. History of stage I thyroid cancer.", UNKNOWN),
    ("+ Stage IV lung cancer", "Stage I lung cancer. Stage IV prostate cancer.", NOT_MET),
    ("+ Stage IV lung cancer", "Lung cancer, newly found. Father had stage IV lung cancer.", UNKNOWN),
    ("+ Stage III or IV lymphoma", "DLBCL, Ann Arbor stage IIE.", NOT_MET),
    ("+ Stage III colon cancer", [dx("Colon cancer"), result("Stage group", "3C")], MET),
    ("+ Stage III colon cancer", "Colon cancer, clinical stage II. Pathologic stage IIIB.", MET),
    ("- Stage III colon cancer", "Colon cancer, clinical stage III. Pathologic stage IIA.", NOT_MET),
)

test_categories = verdicts(
    ("+ Pathologic stage T3 or T4", SYNOPTIC, MET),
    ("+ Node-positive colon cancer", SYNOPTIC, MET),
    ("- Distant metastases", SYNOPTIC, NOT_MET),
    ("+ pT3 or pT4", "Bladder cancer, ypT2bN0.", NOT_MET),
    ("+ pT3 or pT4", "Carcinoma. Stage: pT3aNOMX", MET),
    ("+ T2-T4a N0 M0 bladder cancer", "Bladder cancer cT4b N0 M0.", NOT_MET),
    ("- T4 tumor", "Breast cancer. MRI: T2 hyperintense focus at T4, T5.", UNKNOWN),
    ("+ Node-positive breast cancer", "Breast cancer, 0/3 sentinel nodes.", NOT_MET),
    ("+ Node-positive breast cancer", "Breast cancer, 2 of 11 nodes involved.", MET),
    ("+ Node-positive breast cancer", "Breast cancer, node biopsy on 3/12/23.", UNKNOWN),
    ("+ Node-negative breast cancer", "Breast cancer, pT1c pN0(sn).", MET),
)

test_spread = verdicts(
    ("+ Metastatic pancreatic cancer", "Stage IV adenoca of the pancreas.", MET),
    ("+ Metastatic colorectal cancer", "Cecal adenocarcinoma with spread to the liver.", MET),
    ("+ Metastatic breast cancer", "Stage I breast cancer, NED.", NOT_MET),
    ("+ Metastatic breast cancer", "Breast cancer.", UNKNOWN),
    ("+ Metastatic breast cancer", "Breast cancer, metastatic to two axillary nodes.", UNKNOWN),
    ("+ Metastatic breast cancer", "Breast cancer. Metastatic workup is under way.", UNKNOWN),
    ("+ Metastatic breast cancer", "Metastatic breast cancer, now NED on letrozole.", MET),
    ("+ Metastatic breast cancer", "Stage IV breast cancer. CT head: no evidence of metastatic disease.", MET),
    ("- Metastatic disease", "Stage IVA tonsil SCC (T3 N2b M0).", NOT_MET),
    ("- Metastatic disease", "Breast cancer. We discussed the risk of metastases.", NOT_MET),
    ("- Liver metastases", "Colon cancer. Liver, core biopsy: metastatic adenocarcinoma.", MET),
    ("- Bone metastases", "Prostate cancer with diffuse osseous metastatic disease.", MET),
    ("- Untreated brain metastases", "NSCLC. Brain mets s/p SRS in March.", NOT_MET),
    ("- Untreated brain metastases", "NSCLC. Brain mets, SRS is planned.", UNKNOWN),
    ("+ Locally advanced or metastatic gastric cancer", "Unresectable gastric cancer.", MET),
    ("+ Advanced solid tumor", "Stage IV sarcoma.", MET),
    ("+ Unresectable or metastatic melanoma", "Stage IB melanoma, excised. No evidence of disease.", NOT_MET),
    ("+ Resectable pancreatic cancer", "Pancreatic cancer, not resectable, with liver metastases.", NOT_MET),
)

test_course = verdicts(
    ("+ Recurrent ovarian cancer", "Ovarian cancer. Biopsy confirms recurrence.", MET),
    ("+ Recurrent ovarian cancer", "Ovarian cancer. Recurrent UTIs.", UNKNOWN),
    ("+ Recurrent ovarian cancer", "Ovarian cancer, no evidence of recurrence.", NOT_MET),
    ("- Recurrent breast cancer", "Breast cancer. Oncotype recurrence score 18; risk of recurrence is low.", NOT_MET),
    ("+ Relapsed or refractory multiple myeloma", [dx("Multiple myeloma in relapse")], MET),
    ("+ Progressive breast cancer", "Breast cancer. Bone scan shows progression.", MET),
    ("- Progressive lung cancer", "Lung cancer. Progression of her neuropathy. POD 3.", NOT_MET),
    ("+ Measurable disease", "Lung cancer. CT: 3.2 cm right hilar mass.", MET),
    ("+ Measurable disease", "Lung cancer. CT: 4 mm nodule.", UNKNOWN),
)

test_the_tumour = verdicts(
    ("+ Oropharyngeal squamous cell carcinoma", "SCC of the left tonsil.", MET),
    ("+ Non-small cell lung cancer", [icd("C34.11"), note("RUL biopsy: adenocarcinoma.")], MET),
    (
        "+ Non-small cell lung cancer",
        [icd("C34.11"), note("Skin, cheek, shave biopsy: squamous cell carcinoma.")],
        UNKNOWN,
    ),
    ("- Lung cancer", [icd("C18.7"), dx("Secondary malignant neoplasm of right lung")], NOT_MET),
    ("+ HER2-positive breast cancer", "Invasive ductal carcinoma of the left breast. HER2 3+.", MET),
)

test_states_and_groups = verdicts(
    ("+ Stage III rectal cancer", "Rectal cancer, ypT2 ypN1a M0.", MET),
    ("+ Stage III rectal cancer", "Rectal cancer, pT3 N0 M0.", NOT_MET),
    ("+ Stage IV rectal cancer", "Rectal cancer, pT3 pN1.", UNKNOWN),
    ("+ Stage III (any T, N1-2) colon cancer", "Colon cancer, stage IIIB.", MET),
    ("+ Limited-stage SCLC", "ES-SCLC.", NOT_MET),
    ("+ Limited-stage SCLC", "Limited-stage SCLC.", MET),
    ("+ Platinum-resistant ovarian cancer", "Ovarian cancer, which is now platinum-refractory.", MET),
    (
        "+ Platinum-sensitive ovarian cancer",
        "Ovarian cancer, platinum-sensitive in 2021, now platinum resistant.",
        NOT_MET,
    ),
    ("+ Hormone-sensitive prostate cancer", "mHSPC in 2019. Became castrate resistant last spring.", NOT_MET),
    ("- Untreated or symptomatic brain metastases", "NSCLC. MRI today: three new brain metastases.", MET),
    ("- Untreated or symptomatic brain metastases", "NSCLC. Brain mets s/p WBRT, asymptomatic.", NOT_MET),
    ("- Untreated or symptomatic brain metastases", "NSCLC. Brain mets s/p WBRT.", UNKNOWN),
    ("- Second primary malignancy", [icd("C50.911"), icd("C79.51")], UNKNOWN),
    ("+ PD-L1 TPS ≥ 1%", "NSCLC.\nLegend: TPS <1% is negative\nPD-L1 TPS 20%", MET),
    ("+ ER-positive breast cancer", "Breast needle biopsy, ductal carcinoma: ER 80%.", MET),
    ("+ HER2-positive gastric cancer", [note("Gastric cancer, HER2 0.", 700), note("New biopsy: HER2 3+.")], MET),
    ("+ No prior therapy for metastatic disease", "Stage IV colon cancer. Finished FOLFOX in December.", NOT_MET),
)
