"""From text to mentions: scan for names, settle abbreviations, then share words between conjuncts."""

from model.terminology.abbreviations import settled
from model.terminology.concept import Mention
from model.terminology.coordination import with_conjuncts
from model.terminology.hits import scan
from model.terminology.lexicon import Lexicon
from model.terminology.words import phrase_key, split_words

_LONGEST_HEADING = 80  # characters


def find_mentions(text: str, lexicon: Lexicon) -> tuple[Mention, ...]:
    words = split_words(text)
    if "," in text and len(text) <= _LONGEST_HEADING:
        # An index heading, such as "Carcinoma, Non-Small-Cell Lung". Inside a sentence the same words are a list.
        parts = text.split(",")
        for order in (reversed(parts), parts):
            if concepts := lexicon.phrases.get(phrase_key(" ".join(order)), ()):
                return (Mention(words[0].start, words[-1].end, concepts),)
    hits = with_conjuncts(list(settled(list(scan(words, lexicon)), words)), words, lexicon)
    return tuple(Mention(words[hit.first].start, words[hit.past - 1].end, hit.concepts) for hit in hits)
