"""How far the grammar's reading of a criterion can be trusted. This is decided here alone, once, at compile time."""

import re

from model.criteria.parser import Parsed
from model.criteria.tree import Has, Tested, Unread, leaves
from model.criteria.tumour_leaves import Marked, Staged
from model.plan.plan import Sureness
from model.study import Criterion

_FEW_WORDS = 2
_SHORT_SENTENCE = 14  # words
# Unread words that may narrow whom the rest applies to, or let some patients off.
_HEDGE = re.compile(
    r"\b(?:accept\w*|except\w*|exempt|unless|provided|however|but|if|may|can|only|apply|apart|regardless|other than"
    r"|not|no|non|without|healthy|normal|controls?|volunteers?|cohorts?|groups?|arms?|strat\w+|parts?|phases?"
    r"|including|includes?|such as|defined|uncontrolled|severe|serious|significant)\b",
    re.IGNORECASE,
)
_PERMISSION = re.compile(r"\b(?:allow|permit|eligible)", re.IGNORECASE)
_UNREAD_WORDS = "words of the criterion that are not understood may change that"


def sureness_of(criterion: Criterion, parsed: Parsed) -> Sureness:
    """Whether enough was read for a record to rule a patient out, and for their age or sex alone to.

    One part decides "A or B" only if no unread word changes what it means, and "In women over 50, ..." says to whom
    the rest applies.
    """
    found, wording = leaves(parsed.rule), criterion.wording
    unread = [leaf.text for leaf in found if isinstance(leaf, Unread)]
    unread += [q.text for leaf in found if isinstance(leaf, Has) for q in leaf.qualifiers if not q.understood]
    words = sum(len(text.split()) for text in unread)
    # A sentence that names a test as often asks for it to be done as for one result.
    is_loose = any(isinstance(leaf, Tested | Marked | Staged) for leaf in found) or _PERMISSION.search(wording)
    is_hedged = is_loose or _HEDGE.search(" ".join(unread))
    of_records = words <= _FEW_WORDS or not is_hedged
    of_age_and_sex = not words or len(wording.split()) <= _SHORT_SENTENCE
    return Sureness(of_records, of_age_and_sex, "" if of_records and of_age_and_sex else _UNREAD_WORDS)
