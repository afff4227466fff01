# An invented study.
id: DEMO-HEART
title: An add-on treatment for heart failure with reduced ejection fraction
conditions: [Heart failure with reduced ejection fraction]
inclusion:
  - Aged 40 to 85 years
  - Diagnosis of heart failure
  - Left ventricular ejection fraction ≤ 40%
  - NYHA class II to IV
  - NT-proBNP ≥ 600 pg/mL
  - Willing and able to give informed consent
exclusion:
  - Myocardial infarction, stroke or coronary bypass surgery within the past 90 days
  - Systolic blood pressure < 100 mmHg
  - eGFR < 30 mL/min/1.73 m2
  - Cirrhosis
  - Prior heart transplant or left ventricular assist device
