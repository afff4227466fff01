# An invented study.
id: DEMO-KIDNEY
title: Slowing kidney disease in type 2 diabetes
conditions: [Type 2 diabetes, Chronic kidney disease]
inclusion:
  - Age 55 years or older
  - Type 2 diabetes mellitus
  - Chronic kidney disease
  - eGFR between 25 and 60 mL/min/1.73 m2
  - HbA1c between 7.0% and 10.5%
  - Able to give written informed consent
exclusion:
  - Type 1 diabetes
  - Dialysis or kidney transplant
  - Myocardial infarction or stroke within the past 3 months
  - Serum potassium > 5.2 mmol/L
  - History of pancreatitis
  - Pregnant or breastfeeding
