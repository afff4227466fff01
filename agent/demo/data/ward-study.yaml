# An invented study of inpatients, for the served demo.
id: DEMO-WARD
title: Early diuretic dosing for patients with heart failure in hospital
conditions: [Heart failure]
inclusion:
  - Aged 18 years or older
  - Diagnosis of heart failure
  - Willing and able to give informed consent
exclusion:
  - Cirrhosis
  - eGFR < 20 mL/min/1.73 m2
