"""Whatever is typed or pasted gives a rule, and work that grows no faster than the text."""

import random
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from model.drafters.grammar.cues import listed, table
from model.drafters.grammar.parser import MOST_CHARACTERS, MOST_TOKENS_A_LINE
from model.plan.tree import Not, Unread, leaves
from tests.model.drafters.grammar.reading import parsed

NAMES = "gout|stroke|melanoma|metastatic|aspirin|prednisone|surgery|MRI|ALT|HER2|ECOG|blood pressure|fever|zorblax"
NUMBERS = "0|1|2.5|18|140/90|1,500|IV|10 mg|3 x ULN|9 g/dL|4 weeks|65 years|95th percentile|-|(|)|,|.|;|:|\n- |\n  - "
CHARACTERS = list("aAxIV019 .,;:()[]<>=+-/%^*?\n\t\x00\u0301\u200b\ufeff²³½µİß≥中٣😀")
DISEASES = ["gout", "asthma", "epilepsy", "psoriasis", "cirrhosis", "glaucoma"]


def words_by_role():
    entries = [entry if isinstance(entry, dict) else {"": entry} for entry in table("cues.toml").values()]
    cues = [[word for words in entry.values() for word in listed(words)] for entry in entries]
    narrowing = [list(table(name)) for name in ("degrees.toml", "details.toml", "sites.toml")]
    return [*cues, *narrowing * 3, *[NAMES.split("|"), NUMBERS.split("|"), [",", "or", "and"]] * 16]


@pytest.mark.parametrize("seed", range(4))
def test_words_of_the_grammar_in_any_order_give_a_rule(seed, vocabulary):
    dice, roles = random.Random(seed), words_by_role()
    for _ in range(250):
        text = " ".join(dice.choice(dice.choice(roles)) for _ in range(dice.randint(1, 14)))
        assert parsed(f"{dice.choice('+-')} {text}", vocabulary).in_words, text


@given(st.sampled_from("+-"), st.text(CHARACTERS, max_size=60))
def test_any_characters_give_a_rule(vocabulary, section, text):
    assert parsed(f"{section} {text}", vocabulary).in_words


@given(st.lists(st.sampled_from(DISEASES), min_size=2, unique=True), st.sampled_from(["", "history of "]))
def test_no_list_as_an_inclusion_is_that_list_as_an_exclusion(vocabulary, names, lead):
    text = f"{lead}{', '.join(names[:-1])} or {names[-1]}"
    excluded = parsed(f"- {text}", vocabulary).rule
    assert [leaf.concept.name for leaf in leaves(excluded)] == names
    assert parsed(f"+ No {text}", vocabulary).rule == Not(excluded)


@given(st.integers(0, 6))
def test_an_unknown_word_is_never_passed_over(vocabulary, at):
    words = ["Severe", "asthma", "or", "gout", "within", "6 months", "of screening"]
    assert not parsed(f"- {' '.join([*words[:at], 'zorblax,', *words[at:]])}", vocabulary).understood


@pytest.mark.parametrize(
    "typed", ["ALT\u00a0≥\u00a090\u202fU/L", "ALT >= 90 U/L.", "  ALT\t≧ ９０ U/L ", "ALT ³ 90 U/L", "ALT\n≥ 90 U/L;"]
)
def test_typography_does_not_matter(typed, vocabulary):
    assert parsed(f"- {typed}", vocabulary).rule == parsed("- ALT ≥ 90 U/L", vocabulary).rule


def steps(criterion, vocabulary):
    """Function calls, which unlike seconds are the same on every machine."""
    count = 0

    def note(*_):
        nonlocal count
        count += 1

    sys.setprofile(note)
    try:
        parsed(criterion, vocabulary)
    finally:
        sys.setprofile(None)
    return count


REPEATED = [
    "gout or ",
    "gout with ",
    "gout (",
    "gout except ",
    "gout if ",
    "gout including ",
    "gout: ",
    "no gout and ",
    "gout with asthma or ",
    "oral or topical aspirin ",
    "ALT < 3 x ULN unless ",
    "gout (asthma or stroke) ",
    "gout defined as ",
    "gout. Asthma allowed. ",
    "women must ",
]


@pytest.mark.parametrize("words", REPEATED)
def test_work_does_not_explode_with_repetition(words, vocabulary):
    parsed(f"- {words}", vocabulary)
    assert steps(f"- {words * 12}", vocabulary) < 12 * steps(f"- {words * 6}", vocabulary)


@pytest.mark.parametrize("words", ["gout except ", "if gout ", "(", "gout: ", "gout with "])
def test_the_longest_line_that_is_read_nests_no_deeper_than_python_can(words, vocabulary):
    assert parsed(f"- {words * (MOST_TOKENS_A_LINE // 2)}", vocabulary).in_words


def test_a_deep_outline_is_read(vocabulary):
    outline = "\n".join(f"{'  ' * depth}- any of these:" for depth in range(40))
    assert parsed(f"- Any of these:\n{outline}\n{'  ' * 40}- gout", vocabulary).in_words == "gout"


def test_a_paragraph_is_shown_unread(vocabulary):
    text = "gout or " * MOST_TOKENS_A_LINE
    assert parsed(f"- {text}", vocabulary).rule == Unread(text)


def test_a_whole_document_is_not_even_searched_for_concepts(vocabulary):
    assert parsed(f"- {'gout. ' * MOST_CHARACTERS}", vocabulary).concepts == ()


def test_readings_inside_readings_stay_few(vocabulary):
    names = [concept.name for concept in vocabulary if concept.kind == "diagnosis" and concept.name.isalpha()]
    assert len(leaves(parsed(f"+ {': '.join(names[:12])}", vocabulary).rule)) < 500
