"""Age, sex and childbearing potential."""

from tests.model.drafters.grammar.reading import readings

test_ages = readings(
    ("- Over the age of 80 or under the age of 20", "age below 20 years or above 80 years"),
    ("+ Aged 21 to 64 years", "age 21 to 64 years"),
    ("+ At least 45 years old", "age at least 45 years"),
    ("+ 55 years or older at the time of consent", "age at least 55 years"),
    ("+ Children aged 4 months to 4 years", "age 4 months to 4 years"),
    ("+ Age at least 12 but under 40", "age at least 12 years and below 40 years"),
    ("- Age < 25 or > 85 years", "age below 25 years or above 85 years"),
    ("+ Children and adults from birth to 75 years of age", "age at most 75 years"),
    ("+ Women over 50", "female AND age above 50 years"),
    ("+ Age: participants 30 years of age or older", "age at least 30 years"),
)

test_numbers_that_are_no_age = readings(
    ("- Patient has taken more than 3 antidepressants", "any use of antidepressant [to confirm: more than 3 times]"),
    ("- Participants with 4 or more seizures", "seizure [to confirm: 4 or more times]"),
    ("- Diabetes for more than 20 years", "diabetes mellitus for at least 20 years"),
)

test_groups_of_people = readings(
    ("+ Men and women", "[requires nothing: Men and women]"),
    ("+ Men over 45 and women over 55", "(male AND age above 45 years) OR (female AND age above 55 years)"),
    ("- Children who do not have asthma", "age 0 to 17 years AND NOT asthma"),
    ("- Pregnant or nursing", "pregnancy OR breastfeeding"),
    (
        "+ Women of childbearing potential must have a negative pregnancy test",
        "IF of childbearing potential THEN pregnancy test negative",
    ),
    (
        "+ Negative pregnancy test (for women of childbearing potential)",
        "IF of childbearing potential THEN pregnancy test negative",
    ),
)

test_what_is_asked_of_one_sex_does_not_bar_the_other = readings(
    ("+ Creatinine below 1.3 mg/dL (women)", "IF female THEN creatinine below 1.3 mg/dL"),
    ("+ Men or non-pregnant women over 30", "NOT pregnancy AND age above 30 years"),
    (
        "+ Negative pregnancy test for women who have not had a hysterectomy",
        "IF (female AND NOT hysterectomy) THEN pregnancy test negative",
    ),
    ("- In women, known gout", "IF female THEN gout"),
    ("+ Not pregnant, as confirmed by a pregnancy test", "NOT pregnancy"),
)
