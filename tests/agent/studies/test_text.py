import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from agent.studies.headings import words_of
from agent.studies.text import read_text, split_criteria
from model.errors import InputError


def split(text):
    """Inclusions begin with "+", and exclusions with "-"."""
    return [("+" if each.section == "inclusion" else "-") + each.text for each in split_criteria(text)]


@pytest.mark.parametrize(
    ("inclusion", "exclusion"),
    [
        ("Inclusion Criteria:", "Exclusion Criteria:"),
        ("Key Inclusion", "Key Exclusion"),
        ("INCLUSION:", "Exclusions"),
        ("## 4.1 Inclusion criteria", "**4.2 Exclusion criteria**"),
        ("* INCLUSION CRITIERIA:", "* Main exclusion criterion"),
        ("Criteria for inclusion:", "Non-inclusion criteria:"),
        ("Patients must:", "Patients must not have:"),
        ("You may be eligible for this study if you:", "You will not be eligible for this study if you:"),
        ("Subjects must meet all of the following criteria:", "Subjects with any of the following will be excluded."),
        ("DISEASE CHARACTERISTICS:", "Study Exclusion Criteria."),
        ("Inclusion criteria for all cohorts:", "Angiographic exclusion criteria"),
        ("Inclusion criteria for adults:", "Exclusion criteria for adults:"),
    ],
)
def test_headings(inclusion, exclusion):
    assert split(f"{inclusion}\n\n* Asthma\n\n{exclusion}\n\n* Gout") == ["+Asthma", "-Gout"]


@pytest.mark.parametrize(
    "line",
    [
        "Other protocol-defined inclusion/exclusion criteria may apply",
        "Meets no exclusion criteria",
        "See Exclusion Criteria: item 4",
        "Exclusion of other causes:",
        "Patients with gout are not eligible",
        "Must not have any of the following:",
    ],
)
def test_a_mention_of_exclusion_opens_no_section(line):
    assert all(each[0] == "+" for each in split(f"Inclusion:\n- Asthma\n- {line}\n- Adult"))


@pytest.mark.parametrize("line", ["- Failure to meet inclusion criteria", "- Surgery within 7 days of inclusion:"])
def test_a_mention_of_inclusion_opens_no_section(line):
    assert all(each[0] == "-" for each in split(f"Exclusion:\n- Gout\n{line}\n- Stroke"))


@pytest.mark.parametrize(
    "marker",
    [
        "- ",
        "-",
        "\\- ",
        "* ",
        "•\t",
        "\uf0b7\t",
        "o\t",
        "– ",
        "1. ",
        "1.",
        "1\\. ",
        "(1) ",
        "1)\xa0",
        "a. ",
        "iv) ",
        "4.1.2 ",
        "4.1 ",
        "•\n",
    ],
)
def test_markers(marker):
    assert split(f"Inclusion:\r\n{marker}Asthma\r\n{marker}Gout\r\n") == ["+Asthma", "+Gout"]


@pytest.mark.parametrize(
    "line",
    [
        "1.5 mg of warfarin daily",
        ">= 18 years",
        "18 years or older",
        "H. pylori infection",
        "-2.5 T-score",
        "18 - 65 years",
        "2.5 ULN",
    ],
)
def test_a_criterions_own_beginning_is_no_marker(line):
    assert split(f"Inclusion:\n{line}") == [f"+{line}"]


WRAPPED = """Inclusion Criteria:

  -  Stable dose of an inhaled corticosteroid for at least three months before the first visit
     - as shown by pharmacy records

  -  Forced expiratory volume between forty and eighty percent of predicted, according to the
     Global Lung Initiative
Must be FEMALE
"""

CASES = {
    "escapes": ("Exclusion:\n* eGFR \\< 30 \\[CKD-EPI\\]", ["-eGFR < 30 [CKD-EPI]"]),
    "no heading": ("* Asthma\n* Smokers are excluded", ["+Asthma", "-Smokers are excluded"]),
    "exclusions first": ("Exclusion:\n- Gout\nInclusion:\n- Asthma", ["+Asthma", "-Gout"]),
    "inline headings": ("Inclusion Criteria: Asthma. Exclusion Criteria: Gout", ["+Asthma.", "-Gout"]),
    "heading after an item": ("Inclusion:\n- Able to walk Exclusion Criteria:\n- Gout", ["+Able to walk", "-Gout"]),
    "inline list": ("Exclusion: 1. Gout 2. Type 2 diabetes 3. Stroke", ["-Gout", "-Type 2 diabetes", "-Stroke"]),
    "prose": (
        "Adults with asthma. Those on steroids are allowed. Smokers were excluded.",
        ["+Adults with asthma. Those on steroids are allowed.", "-Smokers were excluded."],
    ),
    "hard wrapping": (
        WRAPPED,
        [
            "+Stable dose of an inhaled corticosteroid for at least three months before the first visit"
            " - as shown by pharmacy records",
            "+Forced expiratory volume between forty and eighty percent of predicted, according to the"
            " Global Lung Initiative",
            "+Must be FEMALE",
        ],
    ),
    "appended limit": (
        "Exclusion:\n* Gout\nMust have minimum age of 18 Years",
        ["+Must have minimum age of 18 Years", "-Gout"],
    ),
    "nested": (
        "Inclusion:\n1. One of:\n   * Asthma\n     * severe\n   * COPD\n2. Adult",
        ["+One of:\n- Asthma\n  - severe\n- COPD", "+Adult"],
    ),
    "nested by marker": (
        "Inclusion:\n1. Any of:\na. Asthma\nb. COPD\n2. Adult",
        ["+Any of:\n- Asthma\n- COPD", "+Adult"],
    ),
    "numbers aligned right": ("Inclusion:\n  9. Asthma\n 10. Gout", ["+Asthma", "+Gout"]),
    "flat list": (
        "Inclusion:\n- One of the following:\n- Asthma\n- COPD\n- Able to consent",
        ["+One of the following:\n- Asthma\n- COPD", "+Able to consent"],
    ),
    "flat list in lower case": (
        "Exclusion:\n- Cancer, except:\n- skin\n- cervix\n- Gout",
        ["-Cancer, except:\n- skin\n- cervix", "-Gout"],
    ),
    "lone or": (
        "Inclusion:\n* Asthma\n\nOR\n\n* COPD\n* Adult",
        ["+One of the following:\n- Asthma\n- COPD", "+Adult"],
    ),
    "lone or, nested": ("Inclusion:\n* Has:\n  * asthma\n\nOR\n\n  * COPD", ["+Has:\n- asthma OR\n- COPD"]),
    "lone and": ("Exclusion:\n* Gout\nAND\n* Stroke", ["-All of the following:\n- Gout\n- Stroke"]),
    "grammar's and": ("Exclusion:\n* Gout; and\n* Stroke", ["-Gout", "-Stroke"]),
    "note": ("Exclusion:\n* Cancer\n* Note: skin cancer is allowed", ["-Cancer Note: skin cancer is allowed"]),
    "group heading": ("Exclusion:\n\nMedical Conditions\n\n* Gout\n* Stroke", ["-Gout", "-Stroke"]),
    "parent of topic words": ("Exclusion:\n* Chemotherapy\n  * within a year", ["-Chemotherapy\n- within a year"]),
    "cohort": (
        "Inclusion:\n* Adult\n\nCohort A\n\n* Asthma\n\nExclusion criteria for controls:\n* Gout\n* Stroke",
        ["+Adult", "+Cohort A: Asthma", "-Exclusion criteria for controls:\n- Gout\n- Stroke"],
    ),
    "cohort within an item": (
        "Exclusion:\n* Gout\n* Exclusion criteria for donors: HIV\n* Stroke",
        ["-Gout", "-Exclusion criteria for donors:\n- HIV", "-Stroke"],
    ),
    "repeated headings": (
        "Patients\nInclusion:\n* Asthma\nExclusion:\n* Gout\n\nControls\nInclusion:\n* Healthy\nExclusion:\n* Asthma",
        ["+Patients:\n- Asthma", "+Controls:\n- Healthy", "-Patients:\n- Gout", "-Controls:\n- Asthma"],
    ),
    "exclusions in passing": (
        "Inclusion:\n- Asthma\n\nThe following are not eligible:\n- Smokers\n\nAble to walk.\n\nExclusion:\n- Gout",
        ["+Asthma", "+Able to walk.", "-Smokers", "-Gout"],
    ),
    "exceptions": (
        "Exclusion:\n- Cancer\n\nThe following are eligible:\n- Skin cancer",
        ["-Cancer", "-The following are eligible:\n- Skin cancer"],
    ),
    "pdq": (
        "PATIENT CHARACTERISTICS:\n\nAge:\n\n  -  18 and over\n\n"
        "Hepatic\n\n  -  Not specified\n\nRenal:\n\n  -  No dialysis",
        ["+Age: 18 and over", "+Hepatic: Not specified", "+No dialysis"],
    ),
    "pdq run together": (
        "PATIENT CHARACTERISTICS: Age: 16 and over Renal: Creatinine normal No dialysis",
        ["+Age: 16 and over", "+Renal: Creatinine normal", "+No dialysis"],
    ),
}


@pytest.mark.parametrize(("text", "criteria"), CASES.values(), ids=CASES)
def test_splitting(text, criteria):
    assert split(text) == criteria


LINES = st.tuples(
    st.sampled_from(["", "  ", "     "]),
    st.sampled_from(["", "- ", "1. ", "b) "]),
    st.sampled_from(
        ["{}", "{}:", "One of {}:", "Note: {}", "{} or", "OR", "Exclusion:", "Inclusion criteria: {}", "Renal:"]
    ),
    st.sampled_from(["\n", "\n\n", " "]),
)


@given(st.lists(LINES, max_size=14))
@example([("", "", "{}", " "), ("", "", "Exclusion:", "\n")])
@example([("", "", "{}", " "), ("", "", "Exclusion:", "\n"), ("", "", "Renal:", "\n")])
def test_no_layout_loses_a_word(lines):
    text = "".join("".join(line).format(f"word{number}") for number, line in enumerate(lines))
    kept = {word for criterion in split_criteria(text) for word in words_of(criterion.text)}
    assert {word for word in words_of(text) if word.startswith("word")} <= kept


@given(st.lists(st.sampled_from([*"-*•1.a): \t\n\\\x00", "OR", "Exclusion", "criteria"])).map("".join))
def test_any_text_gives_criteria_with_words(text):
    assert all(criterion.text.strip() for criterion in split_criteria(text))


@pytest.mark.parametrize("lead", ["\n\nStudy Exclusion Criteria. ", " Exclusion criteria. "])
def test_a_heading_may_be_the_first_sentence_of_its_paragraph(lead):
    text = f"Inclusion criteria. Adults with gout.{lead}Currently pregnant."
    assert split(text) == ["+Adults with gout.", "-Currently pregnant."]


def test_a_line_above_the_first_heading_is_the_title():
    study = read_text("Asthma in adults\n\nInclusion:\n- Asthma", id="asthma")
    assert (study.title, len(study.criteria)) == ("Asthma in adults", 1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Dear all, the meeting is at noon.", "holds no study"),
        ("- Gout\n" * 1001, "more than 1,000 criteria"),
        ("word " * 50_000, "longer than 200,000"),
        ("".join(f"{'  ' * depth}- Gout\n" for depth in range(30)), "nested more than 20"),
    ],
    ids=["no criteria", "many", "long", "deep"],
)
def test_refusals(text, message):
    with pytest.raises(InputError, match=message):
        read_text(text, id="x")
