# Model-written. `usual` is [mean, standard deviation] in a well adult, and `bounds` what a result can be.
# A test is done at a visit with `chance`, and nearly always if one of the patient's illnesses names it.
systolic: {loinc: 8480-6, name: Systolic blood pressure, unit: "mm[Hg]", usual: [120, 9], bounds: [80, 210], chance: 1, category: vital-signs}
diastolic: {loinc: 8462-4, name: Diastolic blood pressure, unit: "mm[Hg]", usual: [75, 6], bounds: [45, 110], chance: 1, category: vital-signs}
pulse: {loinc: 8867-4, name: Heart rate, words: [HR, Pulse], unit: /min, usual: [74, 9], bounds: [42, 130], chance: 0.7, category: vital-signs}
bmi: {loinc: 39156-5, name: Body mass index, words: [BMI], unit: kg/m2, written: kg/m2, usual: [25.5, 2.3], bounds: [16, 60], digits: 1, chance: 0.6, category: vital-signs}
hba1c: {loinc: 4548-4, name: Hemoglobin A1c, words: [HbA1c, A1c], unit: "%", written: "%", usual: [5.4, 0.2], bounds: [4.3, 14], normal: [4, 5.6], digits: 1, chance: 0.15}
glucose: {loinc: 2345-7, name: Glucose, words: [Glucose], unit: mg/dL, written: mg/dL, usual: [93, 9], bounds: [55, 450], normal: [70, 99], chance: 0.4}
egfr: {loinc: 98979-8, name: Estimated glomerular filtration rate, words: [eGFR], unit: "mL/min/{1.73_m2}", usual: [86, 11], bounds: [4, 125], chance: 0.75}
# Worked out from the eGFR, so that the two agree.
creatinine: {loinc: 2160-0, name: Creatinine, words: [Creatinine, Cr], unit: mg/dL, written: mg/dL, usual: [0.9, 0.1], bounds: [0.4, 14], normal: [0.6, 1.3], digits: 2}
uacr: {loinc: 9318-7, name: Urine albumin/creatinine ratio, words: [UACR], unit: mg/g, written: mg/g, usual: [9, 4], bounds: [2, 4000], normal: [0, 30]}
potassium: {loinc: 2823-3, name: Potassium, words: [Potassium], unit: mmol/L, written: mmol/L, usual: [4.2, 0.3], bounds: [2.9, 6.6], normal: [3.5, 5.1], digits: 1, chance: 0.6}
ldl: {loinc: 13457-7, name: LDL cholesterol, words: [LDL], unit: mg/dL, written: mg/dL, usual: [102, 20], bounds: [30, 260], normal: [0, 100], chance: 0.15}
alt: {loinc: 1742-6, name: Alanine aminotransferase, words: [ALT], unit: U/L, written: U/L, usual: [25, 9], bounds: [6, 400], normal: [7, 45], chance: 0.4}
ast: {loinc: 1920-8, name: Aspartate aminotransferase, words: [AST], unit: U/L, written: U/L, usual: [24, 7], bounds: [8, 400], normal: [10, 40], chance: 0.4}
bilirubin: {loinc: 1975-2, name: Total bilirubin, words: [Total bilirubin], unit: mg/dL, written: mg/dL, usual: [0.6, 0.2], bounds: [0.1, 12], normal: [0.1, 1.2], digits: 1, chance: 0.3}
hemoglobin: {loinc: 718-7, name: Hemoglobin, words: [Hemoglobin, Hgb], unit: g/dL, written: g/dL, usual: [13.9, 0.9], bounds: [6, 18], normal: [12, 17], digits: 1, chance: 0.45}
platelets: {loinc: 777-3, name: Platelet count, words: [Platelets], unit: 10*3/uL, written: K/uL, usual: [250, 50], bounds: [15, 700], normal: [150, 400], chance: 0.45}
anc: {loinc: 751-8, name: Absolute neutrophil count, words: [ANC], unit: 10*3/uL, written: K/uL, usual: [4.2, 1], bounds: [0.2, 15], normal: [1.8, 7.7], digits: 1, chance: 0.1}
tsh: {loinc: 3016-3, name: Thyrotropin, words: [TSH], unit: "m[IU]/L", written: mIU/L, usual: [1.9, 0.7], bounds: [0.1, 20], normal: [0.4, 4.5], digits: 2, chance: 0.06}
ntprobnp: {loinc: 33762-6, name: NT-proBNP, words: [NT-proBNP], unit: pg/mL, written: pg/mL, usual: [70, 25], bounds: [10, 20000], normal: [0, 125]}
lvef: {loinc: 10230-1, name: Left ventricular ejection fraction, words: [LVEF, Ejection fraction], unit: "%", written: "%", usual: [61, 3], bounds: [10, 75], category: imaging}
ecog: {loinc: 89247-1, name: ECOG performance status, words: [ECOG, ECOG performance status], unit: "{score}", usual: [0, 0.3], bounds: [0, 4], category: survey}
# With no code, it is written only in notes.
nyha: {name: NYHA class, words: [NYHA class], usual: [1, 0.2], bounds: [1, 4], grades: [I, II, III, IV]}
