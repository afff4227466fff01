from tests.model.invented import chart, dx, lab, note, result
from tests.model.judges.rules.cases import MET, NOT_MET, UNKNOWN, judgment_of
from tests.model.reading.tumours.cases import verdicts

PANEL = """COMPREHENSIVE TUMOR PROFILE
Diagnosis: Lung adenocarcinoma

Genomic Findings
KRAS G12C
STK11 K78fs*18
MYC amplification

Disease relevant genes with no reportable alterations: ALK, BRAF, EGFR, ERBB2, MET, RET, ROS1

Variants of Unknown Significance
BRCA2 T3033S
ATM R337C

FDA-approved therapies in this tumor type
Sotorasib, Adagrasib

Genes assayed
NRAS, PIK3CA, IDH1, FGFR2 fusions, NTRK1 fusions
"""
SYNOPTIC = """Breast, right, core biopsy: Invasive ductal carcinoma.

Breast Biomarker Reporting Template
Estrogen Receptor (ER) Status: Positive (greater than 10% of cells demonstrate nuclear positivity)
Progesterone Receptor (PgR) Status:
  Negative (less than 1%)
HER2 by Immunohistochemistry: Equivocal (Score 2+)
HER2 by in situ Hybridization: Negative (not amplified)
"""
TABLE = """Colon adenocarcinoma.
| Biomarker | Method | Analyte | Result |
| KRAS | Seq | DNA-Tumor | Mutation Not Detected |
| NRAS | Seq | DNA-Tumor | Mutation Not Detected |
| BRAF | Seq | DNA-Tumor | Pathogenic Variant Exon 15 | p.V600E |
| MSI | Seq | DNA-Tumor | High |
"""

test_variants = verdicts(
    ("+ EGFR mutation", "Lung adeno with an EGFR ex19del.", MET),
    ("+ EGFR exon 19 deletion", "NSCLC, EGFR p.Glu746_Ala750del.", MET),
    ("+ EGFR exon 19 deletion or L858R", "NSCLC harboring del19.", MET),
    ("+ EGFR exon 19 deletion or exon 21 L858R", "NSCLC with EGFR exon 20 insertion (D770_N771insSVD).", NOT_MET),
    ("+ EGFR exon 20 insertion", "NSCLC. EGFR A767_V769dup, VAF 12%.", MET),
    ("+ EGFR exon 20 insertion", "NSCLC, EGFR ex20ins.", MET),
    ("+ EGFR exon 20 insertion", "EGFRm NSCLC (L858R).", NOT_MET),
    ("+ EGFR exon 20 insertion", "EGFR-mutant NSCLC.", UNKNOWN),
    ("+ EGFR exon 20 insertion", "NSCLC with a HER2 exon 20 insertion.", UNKNOWN),
    ("+ EGFR exon 20 insertion", "NSCLC. An exon 20 insertion in EGFR was found.", MET),
    ("+ EGFR T790M mutation", "NSCLC, EGFR L858R.", UNKNOWN),
    ("+ EGFR T790M mutation", "NSCLC, EGFR L858R/T790M.", MET),
    ("+ EGFR T790M mutation", "NSCLC. Rebiopsy: EGFR exon 19 del, T790M negative.", NOT_MET),
    ("+ EGFR mutation", "NSCLC. Rebiopsy: EGFR exon 19 del, T790M negative.", MET),
    ("+ EGFR mutation", "NSCLC with EGFR amplification.", UNKNOWN),
    ("+ EGFR mutation", "NSCLC, EGFR wt.", NOT_MET),
    ("+ EGFR mutation", "NSCLC, EGFR-/ALK-.", NOT_MET),
    ("+ EGFR mutation", "NSCLC. EGFR mutation analysis is pending.", UNKNOWN),
    ("+ EGFR mutation", "NSCLC. Send tissue for EGFR mutation and ALK rearrangement.", UNKNOWN),
    ("+ EGFR mutation", "NSCLC. Plasma ctDNA: no EGFR mutation detected.", UNKNOWN),
    ("- EGFR mutation", "NSCLC. If EGFR mutation positive, osimertinib.", UNKNOWN),
    ("- EGFR mutation", "NSCLC. Creatinine 0.9, EGFR >60.", UNKNOWN),
    ("- EGFR mutation", "NSCLC. EGFR mutation and ALK fusion were not detected.", NOT_MET),
    ("- EGFR mutation", "NSCLC. No mutations were identified in KRAS, EGFR or BRAF.", NOT_MET),
    ("- EGFR mutation", "NSCLC. EGFR mutation, ALK negative.", MET),
    ("- EGFR mutation", "NSCLC. EGFR mutations are found in 15% of lung adenocarcinomas.", UNKNOWN),
    ("- Sensitizing EGFR mutation", "NSCLC, EGFR exon 20 insertion.", UNKNOWN),
    ("- EGFR mutation", "NSCLC. Oral drugs are available for EGFR L858R.", UNKNOWN),
    ("- Sensitizing EGFR mutation", "NSCLC, EGFR L858R.", MET),
    ("+ No EGFR, ALK or ROS1 alteration", "NSCLC, negative for EGFR, ALK, and ROS1.", MET),
    ("+ No EGFR, ALK or ROS1 alteration", "NSCLC with EML4-ALK fusion.", NOT_MET),
    ("+ ALK rearrangement", "ALK+ NSCLC on alectinib.", MET),
    ("+ ALK-positive NSCLC", "NSCLC. ALK by FISH: not rearranged.", NOT_MET),
    ("+ RET fusion", "NSCLC: KIF5B::RET fusion.", MET),
    ("+ NTRK fusion", "Salivary gland cancer with ETV6-NTRK3 fusion.", MET),
    ("+ FGFR2 fusion or rearrangement", "Cholangiocarcinoma, FGFR2-BICC1 fusion.", MET),
    ("+ MET exon 14 skipping", "NSCLC, METex14 skipping.", MET),
    ("+ MET exon 14 skipping", "NSCLC, MET amplification.", UNKNOWN),
    ("+ KRAS G12C mutation", "Colon cancer, KRAS p.(Gly12Cys).", MET),
    ("+ KRAS G12C mutation", "Colon cancer, KRAS G13D.", NOT_MET),
    ("+ KRAS G12C mutation", "KRAS-mutated colon cancer.", UNKNOWN),
    ("+ KRAS G12C mutation", "KRAS-mutated colon cancer. KRAS c.35G>T (p.G12V).", NOT_MET),
    ("+ KRAS G12C mutation", "Colon cancer, RAS wild-type.", NOT_MET),
    ("+ KRAS G12D mutation", "Pancreatic cancer, KRAS G12 mutation.", UNKNOWN),
    ("- KRAS G12C mutation", "NSCLC. Could use a KRAS G12C inhibitor.", UNKNOWN),
    ("+ RAS wild-type colorectal cancer", "Rectal cancer, KRAS/NRAS/BRAF WT.", MET),
    ("+ RAS wild-type colorectal cancer", "Rectal cancer, KRAS WT.", UNKNOWN),
    ("+ RAS wild-type colorectal cancer", "Rectal cancer, KRAS WT, NRAS Q61K.", NOT_MET),
    ("+ BRAF V600 mutation", "Melanoma, BRAF V600K.", MET),
    ("+ BRAF V600E mutation", "Melanoma, BRAF V600K.", NOT_MET),
    ("+ BRAF mutation", "Melanoma, BRAF V600E negative.", UNKNOWN),
    ("+ BRAF V600E mutation", "Melanoma, negative for BRAF V600E.", NOT_MET),
    ("+ BRCA1 or BRCA2 mutation", "Ovarian cancer, gBRCA2 mutation.", MET),
    ("+ BRCA1 or BRCA2 mutation", "Ovarian cancer. Germline BRCA1/2 negative.", UNKNOWN),
    ("+ Germline BRCA mutation", "Ovarian cancer. Germline BRCA1/2 negative.", NOT_MET),
    ("+ BRCA mutation", "Ovarian cancer. BRCA2 VUS.", UNKNOWN),
    ("+ BRCA mutation", "Ovarian cancer. Genetic testing: BRCA1 mutation.", MET),
    ("- MSI-H", "Colon cancer. Intact MLH1, MSH2, MSH6 and PMS2: low probability of MSI-H.", NOT_MET),
    ("+ BRCA mutation", "Ovarian cancer. Her sister is BRCA1 positive.", UNKNOWN),
    ("+ IDH1 mutation", "AML with IDH1 R132H and FLT3-ITD.", MET),
    ("+ FLT3 mutation", "AML with IDH1 R132H and FLT3-ITD.", MET),
    ("+ HER2 mutation", "NSCLC. HER2 IHC 0.", UNKNOWN),
)

test_a_sequencing_report = verdicts(
    ("+ KRAS G12C mutation", PANEL, MET),
    ("- EGFR mutation or ALK rearrangement", PANEL, NOT_MET),
    ("+ HER2 mutation", PANEL, NOT_MET),
    ("- BRCA2 mutation", PANEL, UNKNOWN),
    ("- FGFR2 fusion", PANEL, UNKNOWN),
    ("- Prior treatment with sotorasib", PANEL, NOT_MET),
    ("+ BRAF V600E mutation", TABLE, MET),
    ("+ RAS wild-type", TABLE, MET),
    ("+ MSI-H", TABLE, MET),
)

test_receptors = verdicts(
    ("+ ER-positive breast cancer", SYNOPTIC, MET),
    ("+ PR-positive breast cancer", SYNOPTIC, NOT_MET),
    ("+ HR+/HER2- breast cancer", SYNOPTIC, MET),
    ("+ HER2-low breast cancer", SYNOPTIC, MET),
    ("+ Triple-negative breast cancer", SYNOPTIC, NOT_MET),
    ("+ Triple-negative breast cancer", "Left breast IDC, ER 0%, PR <1%, HER2 0.", MET),
    ("+ Triple-negative breast cancer", "Breast cancer, ER/PR/HER2 negative.", MET),
    ("+ Triple-negative breast cancer", "Breast cancer, ER neg, PR neg, HER2 2+, FISH pending.", UNKNOWN),
    ("+ HER2-negative breast cancer", "Metastatic TNBC.", MET),
    ("+ HER2-positive breast cancer", "Breast cancer ER/PR/HER2 +/+/-.", NOT_MET),
    ("+ HER2-positive breast cancer", "Breast cancer, ER+/PR+/HER2-.", NOT_MET),
    ("+ HER2-positive breast cancer", "Breast cancer, ER-/PR-/HER2+.", MET),
    ("+ HER2-positive breast cancer", "Breast cancer, ER (+), PR (-), Her-2/neu (3+).", MET),
    ("+ HER2-positive breast cancer", "Breast cancer. HER2 2+. FISH was negative.", NOT_MET),
    ("+ HER2-positive breast cancer", "Breast cancer. HER2 2+ by IHC.", UNKNOWN),
    ("+ HER2-positive breast cancer", "Breast cancer. HER2 IHC 2+, FISH ratio 3.4.", MET),
    ("+ HER2-positive breast cancer", "Breast cancer. HER2: IHC 1+; FISH ratio 1.1, non-amplified.", NOT_MET),
    ("+ HER2-positive breast cancer", "Breast cancer, HER2 - positive.", MET),
    ("+ HER2-positive breast cancer", "Breast cancer. No HER2 overexpression.", NOT_MET),
    (
        "- HER2-positive breast cancer",
        "Breast cancer. The absence of HER2 overexpression/amplification is noted.",
        NOT_MET,
    ),
    ("+ HER2-positive breast cancer", [note("Breast cancer, HER2 3+.", 900), note("Liver biopsy: HER2 0.")], UNKNOWN),
    ("+ HER2-low breast cancer", "Breast cancer, HER2 negative.", UNKNOWN),
    ("+ HER2-low breast cancer", "Breast cancer, HER2 IHC 0.", NOT_MET),
    ("+ ER-positive breast cancer", "Breast cancer, ER and PR strongly positive.", MET),
    ("+ ER-positive breast cancer", "Breast cancer, positive for estrogen and progesterone receptors.", MET),
    ("+ ER-positive breast cancer", "Hormone receptor-negative breast cancer.", NOT_MET),
    ("+ Hormone receptor-positive breast cancer", "Breast cancer, ER negative, PR 20%.", MET),
    ("+ ER ≥ 10%", "Breast cancer, ER low positive (3%).", NOT_MET),
    ("+ ER-positive breast cancer", "Breast cancer. Seen in the ER - CT was negative.", UNKNOWN),
    ("+ ER-positive breast cancer", [dx("Breast cancer"), dx("Estrogen receptor positive status [ER+]")], MET),
    ("+ ER-positive breast cancer", [dx("Breast cancer"), lab("Estrogen receptor", 90, "%")], MET),
    ("+ HER2-positive breast cancer", [dx("Breast cancer"), result("HER2 by IHC", "3+")], MET),
)

test_signatures = verdicts(
    ("+ PD-L1 TPS ≥ 50%", "NSCLC, PD-L1 (22C3) 80%.", MET),
    ("+ PD-L1 TPS ≥ 50%", "NSCLC. PD-L1 tumor proportion score: 1-49%.", NOT_MET),
    ("+ PD-L1 TPS ≥ 50%", "NSCLC, PDL1 >1%.", UNKNOWN),
    ("+ PD-L1 TPS ≥ 50%", "NSCLC, PD-L1 positive.", UNKNOWN),
    ("+ PD-L1 TPS ≥ 1%", "NSCLC, PD-L1 negative.", NOT_MET),
    ("+ PD-L1 TPS < 50%", "NSCLC, TPS 5%.", MET),
    ("+ PD-L1 CPS ≥ 10", "Gastric cancer, PD-L1 CPS = 15.", MET),
    ("+ PD-L1 CPS ≥ 10", "Gastric cancer, PD-L1 TPS 0%.", UNKNOWN),
    ("+ MSI-H or dMMR", "Endometrial cancer with loss of MLH1 and PMS2.", MET),
    ("+ MSI-H or dMMR", "Colon cancer. Intact expression of MLH1, MSH2, MSH6 and PMS2.", NOT_MET),
    ("+ MSI-H or dMMR", "Colon cancer. No loss of nuclear expression of MMR proteins.", NOT_MET),
    ("+ MSI-H or dMMR", "Colon cancer. MLH1 intact. MSH2 intact.", UNKNOWN),
    ("+ MSI-H or dMMR", "Colon cancer. MSI-High: NOT DETECTED", NOT_MET),
    ("+ MSI-H or dMMR", "Colon cancer. Low probability of MSI-H.", NOT_MET),
    ("+ MSI-H or dMMR", "Colon cancer, MMR-proficient.", NOT_MET),
    ("+ Microsatellite stable colorectal cancer", "Colon cancer, MSI-low.", MET),
    ("- MSI-H or dMMR", "Colon cancer. Immunotherapy is not indicated, as the tumor is not MSI-H.", NOT_MET),
    ("+ TMB ≥ 10 mut/Mb", "Bladder cancer. Tumor Mutational Burden - 14 Muts/Mb", MET),
    ("+ TMB-high", "Bladder cancer, TMB 4.", NOT_MET),
)

test_whose_marker_it_is = verdicts(
    ("+ HER2-positive gastric cancer", "Breast cancer in 2010 (HER2-negative). Now gastric cancer, HER2 3+.", MET),
    (
        "+ HER2-positive gastric cancer",
        [note("Breast cancer.\nHER2: negative", 2000), note("New gastric cancer.")],
        UNKNOWN,
    ),
    ("- HER2-positive breast cancer", "HER2+ gastric cancer and ER+ breast cancer.", UNKNOWN),
    ("+ KRAS-mutant lung cancer", [dx("Lung cancer"), dx("Colon cancer"), note("NGS: KRAS wild type.")], UNKNOWN),
    ("+ KRAS-mutant lung cancer", [dx("Lung cancer"), dx("Basal cell carcinoma"), note("NGS: KRAS G12C.")], MET),
)


def test_a_patient_who_was_never_tested_needs_the_test(vocabulary):
    judgment = judgment_of("+ KRAS G12C mutation", chart(dx("Lung cancer")), vocabulary)
    assert (judgment.verdict, judgment.rules_out) == (UNKNOWN, False)
    assert "needs this test" in judgment.explanation
