# Model-written. The shares are those of a specialty hospital made rich in the demo's diseases, not of a population.
# An illness is drawn with `chance`, or with the highest chance in `given` among the illnesses above that the patient has.
# `since`: days from onset to the screening date. `lasts`: days until it resolves, if it does.
# `drugs` and `procedures`: each line is drawn once, and gives one of its `any`; a drug with `days` is a finished course.
# `labs`: [mean, standard deviation] in place of the usual ones; the last illness that names a test decides.
obesity:
  words: [obesity]
  codes: {E66.9: "Obesity, unspecified", E66.01: Morbid (severe) obesity due to excess calories}
  chance: 0.25
  labs: {bmi: [36, 3]}
  plans: [Discussed diet and regular walking., Referred to the dietitian.]
smoking:
  words: [tobacco use, nicotine dependence]
  codes: {F17.210: "Nicotine dependence, cigarettes, uncomplicated"}
  chance: 0.16
  drugs: [{chance: 0.3, any: [varenicline 1 mg tablet, nicotine 21 mg/24 hr patch], days: 84}]
  plans: [Cessation counseling given., Not ready to quit; will revisit.]
hypertension:
  words: [hypertension, HTN, high blood pressure]
  codes: {I10: Essential (primary) hypertension}
  ages: [30, 100]
  chance: 0.42
  given: {obesity: 0.65}
  drugs:
    - {chance: 0.6, any: [amlodipine 5 mg tablet, amlodipine 10 mg tablet, nifedipine ER 30 mg tablet]}
    - {chance: 0.4, any: [hydrochlorothiazide 25 mg tablet, chlorthalidone 25 mg tablet]}
    - {chance: 0.55, any: [lisinopril 20 mg tablet, losartan 50 mg tablet, ramipril 5 mg capsule]}
  labs: {systolic: [139, 13], diastolic: [83, 8]}
  symptoms: [headaches, lightheadedness]
  plans: [Continue home blood pressure log., Low-salt diet reviewed.]
type 2 diabetes:
  words: [type 2 diabetes, T2DM, type 2 diabetes mellitus]
  codes: {E11.9: Type 2 diabetes mellitus without complications, E11.65: Type 2 diabetes mellitus with hyperglycemia}
  ages: [30, 100]
  chance: 0.2
  given: {obesity: 0.45, hypertension: 0.33}
  since: [900, 6000]
  drugs:
    - {chance: 0.75, any: [metformin 500 mg tablet, metformin ER 750 mg tablet]}
    - {chance: 0.3, any: [glipizide 5 mg tablet, sitagliptin 50 mg tablet, linagliptin 5 mg tablet]}
    - {chance: 0.2, any: [empagliflozin 10 mg tablet, Farxiga 10 mg tablet]}
    - {chance: 0.15, any: [semaglutide 1 mg pen injector, Trulicity 1.5 mg pen injector]}
    - {chance: 0.25, any: [insulin glargine 100 unit/mL injection]}
  labs: {hba1c: [8.3, 0.9], glucose: [165, 35], uacr: [22, 12]}
  symptoms: [polyuria, blurred vision, tingling in the feet]
  plans: [Foot care reviewed., Due for a dilated eye exam., Glucose log reviewed.]
type 1 diabetes:
  words: [type 1 diabetes, T1DM]
  codes: {E10.9: Type 1 diabetes mellitus without complications}
  chance: 0.02
  unless: [type 2 diabetes]
  since: [2000, 6000]
  drugs: [{any: [insulin glargine 100 unit/mL injection]}, {any: [insulin lispro 100 unit/mL injection]}]
  labs: {hba1c: [7.9, 0.9], glucose: [160, 45]}
hyperlipidemia:
  words: [hyperlipidemia, high cholesterol]
  codes: {E78.5: "Hyperlipidemia, unspecified", E78.2: Mixed hyperlipidemia}
  ages: [30, 100]
  chance: 0.3
  given: {type 2 diabetes: 0.7}
  drugs:
    - {chance: 0.85, any: [atorvastatin 40 mg tablet, rosuvastatin 10 mg tablet, simvastatin 20 mg tablet]}
    - {chance: 0.12, any: [ezetimibe 10 mg tablet]}
  labs: {ldl: [112, 30]}
chronic kidney disease:
  words: [chronic kidney disease stage 3, CKD stage 3, stage 3 CKD]
  codes: {N18.30: "Chronic kidney disease, stage 3 unspecified"}
  ages: [35, 100]
  chance: 0.02
  given: {type 2 diabetes: 0.55, hypertension: 0.08}
  since: [200, 900]
  labs: {egfr: [44, 7], uacr: [380, 150], potassium: [4.6, 0.35], hemoglobin: [12.2, 1.0]}
  plans: [Avoid NSAIDs., Renal panel in three months.]
kidney failure:
  words: [end-stage renal disease, ESRD on hemodialysis]
  codes: {N18.6: End stage renal disease}
  given: {chronic kidney disease: 0.07}
  since: [60, 190]
  procedures: [{any: [Hemodialysis]}]
  drugs: [{any: [sevelamer carbonate 800 mg tablet]}]
  labs: {egfr: [9, 2], potassium: [5.1, 0.4], hemoglobin: [10.2, 0.8]}
coronary disease:
  words: [coronary artery disease, CAD]
  codes: {I25.10: Atherosclerotic heart disease of native coronary artery without angina pectoris}
  ages: [42, 100]
  chance: 0.08
  given: {hyperlipidemia: 0.25}
  drugs: [{chance: 0.9, any: [aspirin 81 mg tablet]}]
  procedures: [{chance: 0.5, any: [Percutaneous coronary intervention, Coronary artery bypass graft]}]
  symptoms: [chest pain, exertional chest tightness]
systolic heart failure:
  words: [heart failure with reduced ejection fraction, HFrEF, chronic systolic heart failure]
  codes: {I50.22: Chronic systolic (congestive) heart failure}
  ages: [35, 100]
  chance: 0.1
  given: {coronary disease: 0.4}
  since: [200, 2500]
  drugs:
    - {chance: 0.9, any: [carvedilol 12.5 mg tablet, metoprolol succinate ER 50 mg tablet, bisoprolol 5 mg tablet]}
    - {chance: 0.8, any: [furosemide 40 mg tablet, torsemide 20 mg tablet]}
    - {chance: 0.5, any: [spironolactone 25 mg tablet, eplerenone 25 mg tablet]}
  procedures: [{any: [Transthoracic echocardiogram]}, {chance: 0.25, any: [Implantable cardioverter-defibrillator insertion]}]
  labs: {lvef: [31, 6], ntprobnp: [1900, 750], systolic: [118, 12], diastolic: [71, 8], nyha: [2.4, 0.55]}
  symptoms: [orthopnea, ankle swelling, dyspnea on exertion]
  plans: [Daily weights and a 2 g sodium diet., Titrate therapy as blood pressure allows.]
diastolic heart failure:
  words: [heart failure with preserved ejection fraction, HFpEF]
  codes: {I50.32: Chronic diastolic (congestive) heart failure}
  ages: [55, 100]
  given: {hypertension: 0.07}
  unless: [systolic heart failure]
  drugs: [{chance: 0.8, any: [furosemide 20 mg tablet, bumetanide 1 mg tablet]}]
  labs: {lvef: [58, 3], ntprobnp: [700, 250], nyha: [2, 0.5]}
  symptoms: [ankle swelling, dyspnea on exertion]
myocardial infarction:
  words: [myocardial infarction, NSTEMI]
  codes: {I21.4: Non-ST elevation (NSTEMI) myocardial infarction}
  ages: [42, 100]
  given: {coronary disease: 0.2, systolic heart failure: 0.2, chronic kidney disease: 0.1}
  since: [25, 130]
  lasts: 21
  admitted: true
  drugs: [{any: [clopidogrel 75 mg tablet, ticagrelor 90 mg tablet]}]
  procedures: [{any: [Coronary angiography]}]
atrial fibrillation:
  words: [atrial fibrillation, paroxysmal AF]
  codes: {I48.0: Paroxysmal atrial fibrillation}
  ages: [48, 100]
  chance: 0.06
  given: {systolic heart failure: 0.35, diastolic heart failure: 0.4}
  drugs: [{chance: 0.9, any: [apixaban 5 mg tablet, Xarelto 20 mg tablet, warfarin 5 mg tablet]}]
  procedures: [{chance: 0.25, any: [Electrical cardioversion, Catheter ablation of atrial fibrillation]}]
  symptoms: [palpitations]
stroke:
  words: [ischemic stroke, stroke]
  codes: {I63.9: "Cerebral infarction, unspecified"}
  ages: [48, 100]
  chance: 0.02
  given: {atrial fibrillation: 0.15, hypertension: 0.05}
  since: [30, 1500]
  lasts: 21
  admitted: true
  procedures: [{any: [MRI of brain, CT of head]}]
COPD:
  words: [COPD, chronic obstructive pulmonary disease]
  codes: {J44.9: "Chronic obstructive pulmonary disease, unspecified"}
  ages: [45, 100]
  chance: 0.04
  given: {smoking: 0.35}
  drugs: [{any: [tiotropium 18 mcg inhaler]}, {chance: 0.8, any: [albuterol 90 mcg inhaler]}, {chance: 0.3, any: [prednisone 20 mg tablet], days: 5}]
  symptoms: [wheezing, morning cough]
lung cancer:
  words: [non-small cell lung cancer, NSCLC, lung adenocarcinoma]
  text: Non-small cell lung cancer
  codes:
    C34.11: Malignant neoplasm of upper lobe, right bronchus or lung
    C34.32: Malignant neoplasm of lower lobe, left bronchus or lung
    C34.90: Malignant neoplasm of unspecified part of unspecified bronchus or lung
  ages: [42, 100]
  chance: 0.11
  given: {smoking: 0.3}
  since: [200, 800]
  drugs:
    - {chance: 0.85, any: [carboplatin 10 mg/mL injection, cisplatin 1 mg/mL injection], days: 84}
    - {chance: 0.7, any: [pemetrexed 500 mg injection, paclitaxel 6 mg/mL injection], days: 84}
    - {chance: 0.18, any: [pembrolizumab 25 mg/mL injection, nivolumab 10 mg/mL injection], days: 126}
    - {chance: 0.5, any: [ondansetron 8 mg tablet]}
  procedures: [{any: [Bronchoscopy with biopsy, CT-guided lung biopsy]}]
  labs: {ecog: [0.9, 0.6], hemoglobin: [11.4, 1.3], anc: [3.4, 1.1]}
  symptoms: [cough, hemoptysis, weight loss, fatigue]
  plans: [Restaging CT in eight weeks., Goals of care reviewed., Will discuss trial options at tumor board.]
  fatal: 0.1
lung cancer metastases:
  words: [metastatic non-small cell lung cancer, stage IV NSCLC]
  codes:
    C79.51: Secondary malignant neoplasm of bone
    C78.7: Secondary malignant neoplasm of liver and intrahepatic bile duct
    C79.70: Secondary malignant neoplasm of unspecified adrenal gland
  given: {lung cancer: 0.85}
  since: [8, 120]
  procedures: [{chance: 0.55, any: [Palliative radiation therapy]}]
brain metastases:
  words: [brain metastases]
  codes: {C79.31: Secondary malignant neoplasm of brain}
  given: {lung cancer metastases: 0.12}
  since: [20, 150]
  drugs: [{any: [dexamethasone 4 mg tablet]}]
  symptoms: [headaches]
breast cancer:
  words: [breast cancer]
  codes: {C50.911: Malignant neoplasm of unspecified site of right female breast}
  sex: female
  ages: [35, 100]
  chance: 0.07
  since: [200, 1700]
  drugs: [{chance: 0.8, any: [anastrozole 1 mg tablet, tamoxifen 20 mg tablet, letrozole 2.5 mg tablet]}]
  procedures: [{any: [Lumpectomy, Mastectomy]}, {chance: 0.5, any: [Radiation therapy]}]
prostate cancer:
  words: [prostate cancer]
  codes: {C61: Malignant neoplasm of prostate}
  sex: male
  ages: [55, 100]
  chance: 0.08
  drugs: [{chance: 0.4, any: [leuprolide 22.5 mg injection]}]
  procedures: [{chance: 0.7, any: [Radical prostatectomy, Radiation therapy]}]
colon cancer:
  words: [colon cancer]
  codes: {C18.7: Malignant neoplasm of sigmoid colon}
  ages: [45, 100]
  chance: 0.025
  drugs: [{chance: 0.5, any: [capecitabine 500 mg tablet, oxaliplatin 5 mg/mL injection], days: 168}]
  procedures: [{any: [Colonoscopy]}, {any: [Sigmoid colectomy]}]
skin cancer:
  words: [basal cell carcinoma]
  codes: {C44.311: Basal cell carcinoma of skin of nose}
  ages: [50, 100]
  chance: 0.05
  lasts: 45
  procedures: [{any: [Mohs surgery]}]
asthma:
  words: [asthma]
  codes: {J45.40: "Moderate persistent asthma, uncomplicated", J45.20: "Mild intermittent asthma, uncomplicated"}
  chance: 0.09
  drugs: [{any: [albuterol 90 mcg inhaler]}, {chance: 0.6, any: [fluticasone 110 mcg inhaler, montelukast 10 mg tablet]}]
  symptoms: [wheezing]
rheumatoid arthritis:
  words: [rheumatoid arthritis]
  codes: {M06.9: "Rheumatoid arthritis, unspecified"}
  chance: 0.035
  drugs: [{any: [methotrexate 2.5 mg tablet, hydroxychloroquine 200 mg tablet]}, {chance: 0.3, any: [adalimumab 40 mg pen injector]}]
  symptoms: [morning stiffness]
psoriasis:
  words: [plaque psoriasis]
  codes: {L40.0: Psoriasis vulgaris}
  chance: 0.03
  drugs: [{any: [clobetasol 0.05% cream, triamcinolone 0.1% cream]}]
crohn disease:
  words: [Crohn's disease]
  codes: {K50.90: "Crohn's disease, unspecified, without complications"}
  chance: 0.015
  drugs: [{any: [infliximab 100 mg injection, azathioprine 50 mg tablet]}]
  procedures: [{any: [Colonoscopy]}]
  symptoms: [diarrhea]
osteoarthritis:
  words: [knee osteoarthritis]
  codes: {M17.0: Bilateral primary osteoarthritis of knee}
  ages: [50, 100]
  chance: 0.17
  drugs: [{chance: 0.7, any: [acetaminophen 500 mg tablet, diclofenac 1% gel, naproxen 500 mg tablet]}]
  procedures: [{chance: 0.2, any: [Total knee replacement]}]
  symptoms: [knee pain]
osteoporosis:
  words: [osteoporosis]
  codes: {M81.0: Age-related osteoporosis without current pathological fracture}
  sex: female
  ages: [60, 100]
  chance: 0.18
  drugs: [{any: [alendronate 70 mg tablet, denosumab 60 mg injection]}]
gout:
  words: [gout]
  codes: {M10.9: "Gout, unspecified"}
  ages: [35, 100]
  chance: 0.03
  given: {chronic kidney disease: 0.15}
  drugs: [{any: [allopurinol 100 mg tablet]}]
hypothyroidism:
  words: [hypothyroidism]
  codes: {E03.9: "Hypothyroidism, unspecified"}
  chance: 0.09
  drugs: [{any: [levothyroxine 75 mcg tablet]}]
  labs: {tsh: [2.9, 1.3]}
reflux:
  words: [GERD, acid reflux]
  codes: {K21.9: Gastro-esophageal reflux disease without esophagitis}
  chance: 0.17
  drugs: [{chance: 0.9, any: [omeprazole 20 mg capsule, pantoprazole 40 mg tablet, famotidine 20 mg tablet]}]
  symptoms: [heartburn]
depression:
  words: [depression, major depressive disorder]
  codes: {F33.1: "Major depressive disorder, recurrent, moderate"}
  chance: 0.14
  drugs: [{chance: 0.85, any: [sertraline 50 mg tablet, escitalopram 10 mg tablet, bupropion XL 150 mg tablet]}]
  symptoms: [low mood, poor sleep]
migraine:
  words: [migraine]
  codes: {G43.909: "Migraine, unspecified, not intractable, without status migrainosus"}
  ages: [16, 60]
  chance: 0.1
  drugs: [{any: [sumatriptan 50 mg tablet, topiramate 50 mg tablet]}]
epilepsy:
  words: [epilepsy]
  codes: {G40.909: "Epilepsy, unspecified, not intractable, without status epilepticus"}
  chance: 0.02
  drugs: [{any: [levetiracetam 500 mg tablet, lamotrigine 100 mg tablet]}]
dementia:
  words: [Alzheimer's disease]
  codes: {G30.9: "Alzheimer's disease, unspecified"}
  ages: [74, 100]
  chance: 0.1
  since: [200, 1800]
  drugs: [{any: [donepezil 10 mg tablet, memantine 10 mg tablet]}]
sleep apnea:
  words: [obstructive sleep apnea, OSA]
  codes: {G47.33: Obstructive sleep apnea (adult) (pediatric)}
  chance: 0.03
  given: {obesity: 0.3}
  symptoms: [daytime sleepiness]
cirrhosis:
  words: [cirrhosis]
  codes: {K74.60: Unspecified cirrhosis of liver}
  ages: [40, 100]
  chance: 0.025
  labs: {alt: [78, 25], ast: [96, 30], bilirubin: [2.1, 0.6], platelets: [92, 22]}
iron deficiency:
  words: [iron deficiency anemia]
  codes: {D50.9: "Iron deficiency anemia, unspecified"}
  chance: 0.05
  since: [60, 700]
  drugs: [{any: [ferrous sulfate 325 mg tablet]}]
  labs: {hemoglobin: [10.1, 0.9]}
pancreatitis:
  words: [acute pancreatitis]
  codes: {K85.90: "Acute pancreatitis without necrosis or infection, unspecified"}
  chance: 0.01
  given: {type 2 diabetes: 0.07}
  lasts: 14
  admitted: true
gallstones:
  words: [acute cholecystitis]
  codes: {K81.0: Acute cholecystitis}
  chance: 0.05
  since: [15, 2000]
  lasts: 10
  admitted: true
  procedures: [{any: [Laparoscopic cholecystectomy]}]
pneumonia:
  words: [pneumonia]
  codes: {J18.9: "Pneumonia, unspecified organism"}
  chance: 0.06
  given: {COPD: 0.25}
  since: [20, 1200]
  lasts: 14
  admitted: true
  drugs: [{any: [azithromycin 250 mg tablet, levofloxacin 750 mg tablet, doxycycline 100 mg capsule], days: 7}]
urinary infection:
  words: [urinary tract infection]
  codes: {N39.0: "Urinary tract infection, site not specified"}
  chance: 0.08
  since: [12, 900]
  lasts: 10
  drugs: [{any: [nitrofurantoin 100 mg capsule, ciprofloxacin 500 mg tablet], days: 5}]
pregnancy:
  words: [pregnancy]
  codes: {Z33.1: "Pregnant state, incidental"}
  sex: female
  ages: [19, 41]
  chance: 0.12
  unless: [hypertension, hyperlipidemia, systolic heart failure, breast cancer, rheumatoid arthritis, migraine]
  since: [50, 220]
