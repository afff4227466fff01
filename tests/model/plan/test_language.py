import pytest
from hypothesis import given
from hypothesis import strategies as st

from model.errors import InputError
from model.plan import tree
from model.plan.language.completion import complete
from model.plan.language.cursor import RuleError
from model.plan.language.names import Names
from model.plan.language.printing import in_words
from model.plan.language.reading import read_rule

SETS = [("water pills", "furosemide, bumetanide, RxNorm 38413"), ("sugar tests", "HbA1c, LOINC 59261-8")]
PRINTED = [
    "history of stroke within the last 6 months",
    "current use of corticosteroid given systemically (chronic) for at least 2 weeks",
    "allergy to penicillin",
    "history of known or suspected other cancer (except basal cell carcinoma, melanoma)",
    "the study's disease (recurrent)",
    "diarrhea (grade 2 or higher)",
    "any use of chemotherapy (given for breast cancer) [to confirm: over 2 lines]",
    'gout (tophaceous) {shown by "tophi", "tophus"; denied by "no tophi"}',
    "HbA1c 7 to 10.25 % within the last 90 days",
    "platelet count ever below 100,000 /µL",
    "ALT above 2.5 × the upper limit of normal",
    "ECOG performance status 0 or 1",
    "pregnancy test negative",
    "HER2 result positive",
    "age at least 6 months and below 18 years",
    "female",
    "of childbearing potential",
    "currently admitted",
    "admitted with heart failure within the last 1 year, at least 2 times",
    "seen in emergency within the last 30 days",
    "seizure within the last 6 months, at least 3 times",
    "creatinine rose by at least 0.3 mg/dL within the last 2 days",
    "weight fell by more than 10 % of its value within the last 6 months",
    "family history of breast cancer in a first-degree relative",
    'current use of "water pills"',
    '"sugar tests" above 7 %',
    "history of ICD-10 I21, I60-I63.9",
    "SNOMED 84114007",
    "LOINC 4548-4 at least 6.5 %",
    "[for a person: gives consent (in writing)]",
    "NOT (gout OR asthma) AND (IF female THEN NOT pregnancy)",
    "AT LEAST 2 OF (gout; asthma; (stroke AND male))",
    "gout UNLESS use of colchicine",
]


@pytest.fixture(scope="module")
def names(vocabulary):
    return Names(vocabulary, SETS)


@pytest.mark.parametrize("text", PRINTED)
def test_a_rule_prints_as_it_was_written(names, text):
    assert in_words(read_rule(text, names)) == text


@pytest.mark.parametrize(
    ("typed", "printed"),
    [
        ("hba1c>=7%", "HbA1c at least 7 %"),
        ("  History  of\nMI in the past year", "history of myocardial infarction within the last 1 year"),
        ("not T2DM", "NOT type 2 diabetes mellitus"),
        ("AST ≤ 3 x ULN", "AST at most 3 × the upper limit of normal"),
        ("icd10: e11.9,E10", "ICD-10 E11.9, E10"),
        ("use of “Water Pills”", 'use of "water pills"'),
        ("history of smoking", "history of smoking"),
        (
            "weight fell by at least 5% within 3 months",
            "weight fell by at least 5 % of its value within the last 3 months",
        ),
    ],
)
def test_a_rule_may_be_typed_in_other_ways(names, typed, printed):
    assert in_words(read_rule(typed, names)) == printed


@pytest.mark.parametrize(
    ("text", "word", "advice"),
    [
        ("gout AND history of diabetis mellitus", "diabetis mellitus", "Did you mean “diabetes mellitus”?"),
        ("gout and asthma", "and", "AND in capitals"),
        ("gout AND asthma OR stroke", "OR", "brackets"),
        ("HbA1c above 7", "", "such as %"),
        ("creatinine above 2 kg", "kg", "such as mg/dL"),
        ("creatinine above 1,5 mg/dL", "1,5", "a number"),
        ("age 65 to 18 years", "65", "lower number first"),
        ("stroke within the last 6 moons", "moons", "days, weeks"),
        ("asthma (severe", "(", "never closed"),
        ("(gout OR asthma", "", "“)”"),
        ("cancer # except basal cell", "#", "not understood"),
        ('use of "heart pills"', '"heart pills"', "no such concept set"),
        ("ICD-10 diabetes", "diabetes", "no ICD-10 code"),
        ("admitted", "", "currently admitted"),
        ("gout AND", "", "name a diagnosis"),
        ("(" * 100 + "gout" + ")" * 100, "(", "deep"),
    ],
)
def test_an_error_points_at_the_word(names, text, word, advice):
    with pytest.raises(RuleError) as raised:
        read_rule(text, names)
    assert text[raised.value.start : raised.value.end] == word
    assert advice in str(raised.value)


def test_a_tumours_marker_is_not_taken_for_a_plain_test(names):
    assert isinstance(read_rule("HER2 positive", names), tree.Special)


def test_every_concept_reads_back_as_itself(names, vocabulary):
    asked = [tree.Tested(c, "high") if c.kind == "observation" else tree.Has(c) for c in list(vocabulary)[::3]]
    assert [each.concept for each in asked if read_rule(in_words(each), names).concept != each.concept] == []


words = st.text('ab AND;()[]{}"\\\n', max_size=12)


def joined(parts):
    several = st.lists(parts, min_size=2, max_size=3).map(tuple)
    return st.one_of(
        st.builds(tree.Not, parts),
        *(st.builds(node, several) for node in (tree.AllOf, tree.AnyOf, tree.Ambiguous)),
        st.builds(tree.AtLeast, st.integers(1, 3), several),
        *(st.builds(node, parts, parts) for node in (tree.If, tree.Unless)),
    )


@given(st.data())
def test_any_tree_reads_back_unchanged(names, vocabulary, data):
    qualifier = st.builds(
        tree.Qualifier, words.filter(str.strip), st.tuples(words.map(str.lower)), understood=st.booleans()
    )
    leaves = st.one_of(
        st.sampled_from(PRINTED[:-3]).map(lambda text: read_rule(text, names)),
        st.builds(tree.Unread, words),
        qualifier.map(lambda each: tree.Has(vocabulary["diagnosis:gout"], qualifiers=(each,))),
    )
    rule = data.draw(st.recursive(leaves, joined, max_leaves=6))
    assert read_rule(in_words(rule), names) == rule


@given(st.sampled_from(PRINTED), st.integers(0, 80), st.integers(0, 9), st.text('( )[]"1.-,;\\OR', max_size=3))
def test_a_damaged_rule_is_read_or_refused(names, text, start, length, inserted):
    damaged = text[:start] + inserted + text[start + length :]
    try:
        rule = read_rule(damaged, names)
    except RuleError as error:
        assert 0 <= error.start <= error.end <= len(damaged)
    else:
        assert read_rule(in_words(rule), names) == rule


@pytest.mark.parametrize(
    ("sets", "problem"),
    [
        ([("a", "gout, HbA1c")], "mixes tests"),
        ([("a", "gout"), ("A", "asthma")], "name of its own"),
        ([("a", "")], "name a"),
    ],
)
def test_a_faulty_concept_set_is_refused(vocabulary, sets, problem):
    with pytest.raises(InputError, match=problem):
        Names(vocabulary, sets)


@pytest.mark.parametrize(
    ("typed", "completed"),
    [
        ("gout AND history of heart fai", "gout AND history of heart failure"),
        ("NOT (t2d", "NOT (type 2 diabetes mellitus"),
        ('use of "wat', 'use of "water pills"'),
        ("history of SNOM", "history of SNOMED"),
    ],
)
def test_a_begun_name_is_completed(names, typed, completed):
    first = complete(typed, names)[0]
    assert typed[: first.start] + first.words == completed
