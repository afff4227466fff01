# An invented study.
id: DEMO-LUNG
title: Second-line immunotherapy for advanced non-small cell lung cancer
conditions: [Non-small cell lung cancer]
inclusion:
  - Adults aged 18 years or older
  - Metastatic non-small cell lung cancer
  - Prior treatment with carboplatin or cisplatin
  - ECOG performance status 0 or 1
  - Hemoglobin ≥ 9 g/dL
  - Absolute neutrophil count ≥ 1.5 x 10^9/L
  - Signed informed consent
exclusion:
  - Prior treatment with a checkpoint inhibitor
  - Brain metastases
  - Radiation therapy within the past 4 weeks
  - Active autoimmune disease
  - History of interstitial lung disease
