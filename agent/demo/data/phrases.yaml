# Model-written. One wording of each kind is drawn for each use.
opening:
  - "{age}-year-old {person} with {problems}, here for follow-up."
  - "{name} is a {age}-year-old {person} seen today for {problems}."
  - "{age} y/o {person} returns for review of {problems}."
  - "Follow-up visit for this {age}-year-old {person}, known to have {problems}."
opening_well:
  - "{age}-year-old {person} here for a routine physical."
  - "{name}, {age}, comes in for a checkup and has no complaints."
opening_admitted:
  - "{age}-year-old {person} admitted through the emergency department with {problems}."
  - "{name} is a {age}-year-old {person} who was admitted for {problems}."
symptom:
  - "Reports {symptom} over the past {count} weeks."
  - "{He} has noticed {symptom} on and off."
  - "Still has some {symptom}, a little better than last time."
  - "Main concern today is {symptom}."
denial:
  - "Denies {symptom} or {other}."
  - "No {symptom}, no {other}."
  - "{He} has not had {symptom} or {other}."
  - "Negative for {symptom} and {other}."
absent: ["No history of {illness}.", "{He} has never had {illness}.", "No known {illness}.", "Denies any prior {illness}."]
course:
  - "Takes medications as prescribed."
  - "{He} walks {count} days a week."
  - "Appetite and sleep are unchanged."
  - "Came with a family member today."
  - "{He} missed a few doses while traveling."
  - "No falls since the last visit."
history: ["{illness}, diagnosed in {year}", "{illness} since {month} {year}", "{illness} ({year})", "{illness}"]
past: ["{illness} in {month} {year}", "{illness} on {day}, resolved", "History of {illness} ({month} {year})"]
procedure: ["{procedure} on {day}", "{procedure}, {month} {year}", "{procedure} ({day})"]
family:
  - "{Relative} had {illness} at age {age}."
  - "{Relative} died of {illness}."
  - "Positive for {illness} in {his} {relative}."
  - "{Relative} with {illness}."
social: [Lives with a partner., Lives alone and manages well., Rarely drinks alcohol., No alcohol or drug use., Has family nearby.]
smoker: ["Smokes {count} cigarettes a day.", "Current smoker, about half a pack a day."]
nonsmoker: [Does not smoke., Non-smoker., No current tobacco use.]
result: ["{test} {value}.", "{test} was {value} on {day}.", "{test}: {value}", "{test} is {value} today."]
assessment: ["{illness}: stable.", "{illness}: continue current treatment.", "{illness}, reviewed today.", "{illness}: no change in plan."]
advice:
  - "Call the office if {symptom} develops."
  - "Return in {count} months, sooner if {symptom} occurs."
  - "Go to the emergency department in case of {symptom}."
symptoms: [fever, chills, nausea, vomiting, syncope, night sweats, abdominal pain, rash, dysuria, melena, dizziness]
relatives: [mother, father, sister, brother, aunt, grandfather]
familial: [stroke, myocardial infarction, colon cancer, lung cancer, type 2 diabetes, heart failure, pancreatic cancer, kidney failure]
never: [seizures, tuberculosis, hepatitis B, deep vein thrombosis, interstitial lung disease, organ transplant, gastrointestinal bleeding]
headings:
  - {story: "HISTORY OF PRESENT ILLNESS:", history: "PAST MEDICAL HISTORY:", drugs: "MEDICATIONS:", allergies: "ALLERGIES:",
     family: "FAMILY HISTORY:", social: "SOCIAL HISTORY:", results: "RESULTS:", plan: "ASSESSMENT AND PLAN:"}
  - {story: "HPI:", history: "PMH:", drugs: "Meds:", allergies: "Allergies:", family: "Family Hx:", social: "Social Hx:", results: "Data:", plan: "A/P:"}
  - {story: "Subjective:", history: "Medical history:", drugs: "Current medications:", allergies: "Allergies:",
     family: "Family history:", social: "Social history:", results: "Objective:", plan: "Assessment:"}
