"""Whole reports and tables, and the many ways in which oncologists write one thing."""

from tests.model.invented import dx, note, rx
from tests.model.judges.rules.cases import MET, NOT_MET, UNKNOWN
from tests.model.reading.tumours.cases import verdicts

PANEL = """Solid tumor 648 gene panel
Diagnosis: Colorectal adenocarcinoma

GENOMIC VARIANTS
Somatic - Potentially Actionable                         Variant Allele Fraction
KRAS      p.G12D Missense variant (exon 2) - GOF         34.2%
Somatic - Biologically Relevant
APC       p.R1450* Stop gain - LOF     41.0%
TP53      p.R175H Missense variant - LOF   38.8%
Germline - Pathogenic / Likely Pathogenic
No germline pathogenic variants were found.

Pertinent Negatives
No pathogenic single nucleotide variants, indels, or copy number changes found in:
BRAF   NRAS

IMMUNOTHERAPY MARKERS
Tumor Mutational Burden    4.7 m/MB
Microsatellite Instability Status    Stable

TREATMENT IMPLICATIONS
Cetuximab, Panitumumab - KRAS p.G12D Gain-of-function - Resistance, Consensus, Colorectal Cancer: NCCN

CLINICAL TRIALS
A Study of MRTX1133 in KRAS G12D solid tumors
Adagrasib plus cetuximab in KRAS G12C colorectal cancer
"""
PLASMA = """Liquid biopsy report
Summary of Detected Somatic Alterations, Immunotherapy Biomarkers & Associated Treatment Options
Detected Alteration(s) / Biomarker(s) | Associated FDA-approved therapies | % cfDNA
EGFR E746_A750del (Exon 19 deletion) | Afatinib, Dacomitinib, Erlotinib, Gefitinib, Osimertinib | 3.2%
EGFR C797S | None | 0.4%
TP53 R248Q | None | 1.1%

MSI-High: NOT DETECTED
"""
SYNOPTIC = """SYNOPTIC REPORT - LUNG: Resection
Procedure: Lobectomy
Histologic Type: Invasive acinar adenocarcinoma
Tumor Site: Upper lobe of lung
Number of Lymph Nodes with Tumor: 0
Number of Lymph Nodes Examined: 14
Distant Site(s) Involved: Not applicable
Primary Tumor (pT): pT2a
Regional Lymph Nodes (pN): pN0
Note: pM1a denotes separate tumor nodules in a contralateral lobe.
"""
TABLE = """Treatment history
Line | Regimen | Start | Stop | Best response | Reason for stopping
1 | Carboplatin/paclitaxel | 01/2021 | 05/2021 | PR | Completed
2 | Liposomal doxorubicin | 10/2021 | 02/2022 | PD | Progression
3 | Topotecan | 03/2022 | 08/2022 | SD | Progression
"""
NUMBERED = """Metastatic RCC.
Prior therapies:
1. Ipi/nivo (2/2020-11/2020), PD
2. Cabozantinib (12/2020-3/2022), PD
3. Lenvatinib + everolimus (4/2022-present)
"""
test_wordings = verdicts(
    ("+ KRAS G12D mutation", PANEL, MET),
    ("+ KRAS G12C mutation", PANEL, NOT_MET),
    ("- BRAF V600E mutation", PANEL, NOT_MET),
    ("+ Microsatellite stable", PANEL, MET),
    ("- Prior cetuximab", PANEL, NOT_MET),
    ("- Prior treatment with a KRAS inhibitor", PANEL, NOT_MET),
    ("+ TMB ≥ 10 mutations/megabase", PANEL, NOT_MET),
    ("+ EGFR exon 19 deletion", PLASMA, MET),
    ("+ EGFR C797S mutation", PLASMA, MET),
    ("- Prior EGFR TKI", PLASMA, NOT_MET),
    ("+ EGFR T790M", PLASMA, UNKNOWN),
    ("+ Node-negative NSCLC", SYNOPTIC, MET),
    ("- Metastatic disease", SYNOPTIC, NOT_MET),
    ("+ pT1 or pT2", SYNOPTIC, MET),
    ("+ No more than 2 prior lines of therapy", "Ovarian cancer.\n" + TABLE, NOT_MET),
    (
        "+ Progression or intolerance to a novel antiandrogen (abiraterone, zorblutamide or equivalent) in any setting",
        "Metastatic prostate cancer. Progressed on enzalutamide.",
        MET,
    ),
    ("+ Progressed on topotecan", "Ovarian cancer.\n" + TABLE, MET),
    ("+ At least two prior lines of chemotherapy", "Ovarian cancer.\n" + TABLE, MET),
    ("+ No more than 2 prior lines of therapy", NUMBERED, NOT_MET),
    ("+ Progression on a PD-1 inhibitor", NUMBERED, MET),
    ("+ Received 1-2 prior systemic regimens", NUMBERED, NOT_MET),
    ("+ Disease progression on or after cabozantinib", NUMBERED, MET),
    (
        "+ No more than two prior lines of systemic therapy",
        "62F w/ mPDAC s/p FFX x12 -> gem/abraxane -> 5FU/nal-iri, now POD.",
        UNKNOWN,
    ),
    (
        "+ No more than two prior lines of systemic therapy",
        "Metastatic breast cancer. She has progressed through three lines of therapy.",
        NOT_MET,
    ),
    (
        "+ No more than two prior lines of systemic therapy",
        "Metastatic breast cancer, currently on third-line therapy.",
        NOT_MET,
    ),
    ("+ No more than two prior lines of systemic therapy", "mCRC. 1st line FOLFOX, 2nd line FOLFIRI.", MET),
    ("+ No more than two prior lines of systemic therapy", "mCRC. L1: FOLFOX. L2: FOLFIRI. L3: regorafenib.", NOT_MET),
    (
        "+ No more than 1 prior line of chemotherapy",
        "Metastatic breast cancer: 1L letrozole + ribociclib, 2L fulvestrant, 3L capecitabine.",
        MET,
    ),
    ("+ At least 3 prior lines of therapy", "Myeloma. He has had 2 prior lines of therapy.", NOT_MET),
    ("+ At least 1 prior line of therapy", "She has not received any systemic therapy for her lung cancer.", NOT_MET),
    ("- More than 2 prior lines of therapy", "Lymphoma. Relapsed after R-CHOP, R-ICE and CAR-T.", UNKNOWN),
    ("- Three or more prior lines of therapy", "DLBCL. 1L R-CHOP. 2L R-ICE. 3L axi-cel.", MET),
    (
        "+ Must have received at least one prior platinum-containing regimen",
        "Bladder cancer s/p 4 cycles gem/cis.",
        MET,
    ),
    (
        "+ Progressive disease after at least one line of platinum-based chemotherapy",
        "SCLC, progressed after carbo/etoposide/atezo.",
        MET,
    ),
    (
        "+ Radiographic progression on or after a CDK4/6 inhibitor",
        "MBC. PET showed new liver lesions on palbociclib, consistent with progression.",
        MET,
    ),
    ("+ Progression on or after osimertinib", "NSCLC. Her disease has progressed despite osimertinib.", MET),
    ("+ Progression on or after osimertinib", "NSCLC with acquired resistance to Tagrisso.", MET),
    ("+ Progression on or after osimertinib", "NSCLC. Failed osimertinib.", MET),
    ("+ Progression on or after osimertinib", "NSCLC. Stable disease on osimertinib.", NOT_MET),
    ("+ Progression on or after osimertinib", "NSCLC. CT shows no evidence of progression on osimertinib.", NOT_MET),
    ("+ Disease that progressed following treatment with an anti-PD-1 antibody", "Melanoma, POD on pembro.", MET),
    (
        "+ No prior systemic therapy for metastatic disease",
        "De novo metastatic pancreatic cancer, has not started treatment.",
        MET,
    ),
    (
        "+ No prior systemic therapy for metastatic disease",
        "Metastatic pancreatic cancer, progressed on first-line FOLFIRINOX.",
        NOT_MET,
    ),
    (
        "+ No prior systemic therapy for metastatic disease",
        [dx("Pancreatic cancer", 400), dx("Liver metastases", 200), rx("gemcitabine IVPB", 150, "ended")],
        NOT_MET,
    ),
    (
        "+ No prior systemic therapy for metastatic disease",
        [dx("Pancreatic cancer", 900), rx("gemcitabine IVPB", 850, "ended"), dx("Liver metastases", 20)],
        UNKNOWN,
    ),
    ("+ First-line treatment for advanced NSCLC", "Stage IV NSCLC, progressed on pembrolizumab.", UNKNOWN),
    ("+ Chemotherapy-naive", "mCRPC, chemo-naive, on enzalutamide.", MET),
    ("+ Stage IV NSCLC", "NSCLC, originally stage IIA (2020), recurred 2023 with bone and adrenal mets.", MET),
    ("+ Stage IV NSCLC", "NSCLC cT2N2M0 in 2021. 12/2023 MRI: three new brain metastases.", MET),
    ("+ Stage IV NSCLC", "Stage IIIA NSCLC s/p chemoRT, now with malignant pleural effusion.", MET),
    ("+ Stage IV NSCLC", "Stage IIIA NSCLC s/p chemoRT. Now biopsy-proven disease in the liver.", UNKNOWN),
    ("+ Stage IV NSCLC", "Stage IIIA NSCLC s/p chemoRT. PET with new FDG-avid bone lesions.", UNKNOWN),
    ("+ Stage IV NSCLC", "Stage IIIA NSCLC, upstaged to IV after PET.", MET),
    ("+ Stage IV breast cancer", "Stage IIB breast cancer dx 2015, now MBC.", MET),
    ("+ Stage IV prostate cancer", "Prostate cancer, stage II in 2012; now mCRPC.", UNKNOWN),
    ("+ Stage IV ovarian cancer", "Stage IIIC ovarian cancer, now recurrent in the liver parenchyma.", UNKNOWN),
    ("+ Stage III or IV ovarian cancer", "Stage IC ovarian cancer, recurred with peritoneal carcinomatosis.", UNKNOWN),
    ("+ Stage IV lung cancer", "Lung cancer with liver mets. Remote stage I melanoma, excised.", MET),
    ("+ Stage IV lung cancer", "Problem list:\n1. Lung cancer\n2. Breast cancer\nStage I, s/p lumpectomy", UNKNOWN),
    ("+ Stage IV lung cancer", [dx("Lung cancer"), note("Seen for a stage II colon cancer.")], UNKNOWN),
    (
        "+ Stage IV lung cancer",
        [
            dx("Lung cancer"),
            dx("Personal history of malignant neoplasm of breast"),
            note("Lumpectomy 2012 for pT1c N0, stage IA disease."),
        ],
        UNKNOWN,
    ),
    ("+ Metastatic NSCLC", [dx("NSCLC"), note("Stage IA prostate cancer, NED.")], UNKNOWN),
    ("+ Unresectable stage III or stage IV melanoma", "Stage IV (M1c) melanoma.", MET),
    ("+ Stage IIIB/IV NSCLC", "Stage IVA adenocarcinoma of the right lung.", MET),
    ("+ Stage II-III (locally advanced) rectal cancer", "T3N1 rectal cancer.", UNKNOWN),
    ("+ Stage IIB-IIIC melanoma", "Melanoma stage IIIB.", MET),
    ("+ Stage IIIB (not amenable to radiotherapy) or IV NSCLC", "Stage IIIB NSCLC", MET),
    ("+ Extensive-stage small cell lung cancer", "ES-SCLC.", MET),
    ("+ Stage 4 cancer", "Stage 4 colon cancer", MET),
    ("+ HER2-positive (IHC 3+ or IHC 2+/ISH+) gastric cancer", "GEJ/gastric cancer. HER2 (4B5): Positive (3+).", MET),
    ("+ HER2-negative breast cancer", "Breast cancer, HER2 IHC 2+, FISH negative (ratio 1.2).", MET),
    ("+ HER2-negative breast cancer", "Breast cancer, HER2 equivocal by IHC, not amplified by FISH.", MET),
    ("+ HER2-negative breast cancer", "Breast cancer, HER-2/neu non-amplified.", MET),
    ("+ HER2-negative breast cancer", "Breast cancer ER+PR+HER2-", MET),
    ("+ HER2-positive breast cancer", "Triple positive breast cancer.", MET),
    ("+ HER2-positive breast cancer", "Breast cancer. HER2 by FISH: POSITIVE. HER2:CEP17 ratio 4.1", MET),
    ("+ HER2 overexpression", "Breast cancer, HER2 3+.", MET),
    ("+ Estrogen receptor positive breast cancer", "Breast cancer. ER: 91-100%, strong. PR: 0%.", MET),
    (
        "+ ER-negative breast cancer",
        "Breast cancer. Estrogen receptor: Negative (0%). Internal controls positive.",
        MET,
    ),
    ("+ ER-positive breast cancer", "Breast cancer, ER/PR 90/40%, HER2 neg.", MET),
    ("+ ER-positive breast cancer", "Breast cancer, ER 8/8, PR 6/8.", MET),
    ("+ ER-positive breast cancer", "Breast cancer; 95% ER positive.", MET),
    ("+ Triple negative breast cancer", "Breast cancer, ER 2%, PR 0%, HER2 0.", UNKNOWN),
    ("+ Triple negative breast cancer (ER and PR < 10%)", "Breast cancer, ER 2%, PR 0%, HER2 0.", UNKNOWN),
    ("+ Hormone receptor positive, HER2 negative breast cancer", "Breast cancer ER 100% PR 80% HER2 1+ Ki67 20%", MET),
    (
        "+ dMMR endometrial cancer",
        "Endometrial cancer. MLH1 and PMS2: loss of expression. MSH2 and MSH6: retained.",
        MET,
    ),
    ("+ dMMR endometrial cancer", "Endometrial cancer. MMR IHC: intact.", NOT_MET),
    ("+ MSI-high tumor", "Colon cancer. Microsatellite instability: not detected.", NOT_MET),
    ("- MSI-H/dMMR", "Colon cancer, MS-Stable.", NOT_MET),
    ("+ Mismatch repair proficient (pMMR) colorectal cancer", "Colon cancer, MSS.", MET),
    ("+ BRAF V600E mutation", "Melanoma. BRAF c.1799T>A (p.Val600Glu) detected.", MET),
    ("+ BRAF V600 mutant melanoma", "BRAF-wild-type melanoma, NRAS Q61R.", NOT_MET),
    (
        "+ EGFR activating mutation",
        "NSCLC. Molecular: positive for an EGFR exon 21 L858R point mutation; negative for ALK, ROS1.",
        MET,
    ),
    (
        "- ALK rearrangement",
        "NSCLC. Molecular: positive for an EGFR exon 21 L858R point mutation; negative for ALK, ROS1.",
        NOT_MET,
    ),
    ("+ EGFR exon 19 deletion", "NSCLC. EGFR exon 20 insertion.", NOT_MET),
    (
        "+ EGFR exon 20 insertion mutation",
        "NSCLC. EGFR: exon 19 deletion detected; exons 18, 20 and 21 wild type.",
        NOT_MET,
    ),
    (
        "+ EGFR exon 20 insertion mutation",
        "NSCLC. EGFR exon 18: not detected\nEGFR exon 19: not detected\nEGFR exon 20: insertion detected",
        MET,
    ),
    ("+ EGFR mutation", "NSCLC. EGFR exon 18: not detected\nEGFR exon 19: deletion detected", MET),
    ("+ KRAS p.G12C mutation", "NSCLC: KRAS G12C+, STK11 wt", MET),
    ("+ KRAS mutation", "NSCLC. KRAS codon 12 mutation.", MET),
    ("+ KRAS mutation", "NSCLC. No mutation was detected in the KRAS gene.", NOT_MET),
    ("- Known EGFR mutation or ALK rearrangement", "NSCLC. Genes tested: EGFR, ALK, KRAS. Result: KRAS G12C.", UNKNOWN),
    ("- Known EGFR mutation or ALK rearrangement", "NSCLC. This panel covers EGFR mutations and ALK fusions.", UNKNOWN),
    ("- Known EGFR mutation or ALK rearrangement", "NSCLC. Osimertinib is approved for EGFR L858R.", UNKNOWN),
    (
        "- Known EGFR mutation or ALK rearrangement",
        "NSCLC. Mutations interrogated: EGFR L858R, T790M, exon 19 deletions; KRAS G12C.",
        UNKNOWN,
    ),
    ("- Known EGFR mutation or ALK rearrangement", "NSCLC. Limit of detection for EGFR T790M is 0.1%.", UNKNOWN),
    ("- Known EGFR mutation or ALK rearrangement", "NSCLC. Will check for EGFR mutation, ALK rearrangement.", UNKNOWN),
    (
        "- Known EGFR mutation or ALK rearrangement",
        "NSCLC in a never-smoker, so likely to have an EGFR mutation.",
        UNKNOWN,
    ),
    (
        "- Known EGFR mutation or ALK rearrangement",
        "NSCLC. Awaiting NGS (EGFR mutation, ALK fusion, ROS1 fusion).",
        UNKNOWN,
    ),
    ("+ PD-L1 expression in at least 50% of tumor cells", "NSCLC. PD-L1 TPS 90%.", MET),
    ("+ PD-L1-positive (CPS ≥ 1) gastric cancer", "Gastric cancer, PD-L1 CPS <1.", NOT_MET),
    ("+ PIK3CA mutation", "Breast cancer with PIK3CA H1047R.", MET),
    ("+ Deleterious BRCA1/2 mutation", "Ovarian cancer, BRCA1 c.68_69delAG (p.Glu23fs) pathogenic variant.", MET),
    ("+ Philadelphia chromosome-positive ALL", "Ph+ ALL.", MET),
    ("- Active brain metastases", "NSCLC. Brain metastases treated with SRS in 2022, stable since.", UNKNOWN),
    ("- Symptomatic or untreated brain metastases", "NSCLC. Treated brain metastases.", UNKNOWN),
    ("+ No evidence of disease", "Melanoma, resected. NED.", MET),
    ("+ Recurrent or metastatic head and neck squamous cell carcinoma", "R/M HNSCC.", MET),
    ("+ Locally advanced or metastatic urothelial carcinoma", "mUC s/p EV/pembro.", MET),
    (
        "+ Histologically confirmed adenocarcinoma of the pancreas",
        "Pancreatic head mass, EUS-FNA: adenocarcinoma.",
        MET,
    ),
    ("+ Colorectal cancer", [dx("Primary malignant neoplasm of ascending colon (disorder)")], MET),
    ("+ Lung cancer", [dx("Primary malignant neoplasm of left upper lobe of lung")], MET),
)
