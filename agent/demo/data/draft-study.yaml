# Invented criteria, which the served demo counts as a feasibility report.
id: feasibility
title: A sponsor's draft, of a combination pill for hypertension
conditions: [Hypertension]
inclusion:
  - Diagnosis of hypertension
  - Aged 40 to 80 years
  - Systolic blood pressure ≥ 130 mmHg
  - HbA1c < 9%
  - Willing and able to give informed consent
exclusion:
  - Heart failure
  - eGFR < 45 mL/min/1.73 m2
