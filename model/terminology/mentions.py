"""From text to mentions: scan for names, settle ambiguous ones, then share words between conjuncts."""

from model.terminology.concept import Mention
from model.terminology.coordination import with_conjuncts
from model.terminology.headings import heading
from model.terminology.hits import scan
from model.terminology.lexicon import Lexicon
from model.terminology.lookalikes import without_lookalikes
from model.terminology.senses import settled
from model.terminology.words import split_words


def find_mentions(text: str, lexicon: Lexicon) -> tuple[Mention, ...]:
    words = split_words(text)
    if concepts := heading(words, lexicon):
        return (Mention(words[0].start, words[-1].end, concepts),)
    scanned = list(without_lookalikes(list(scan(words, lexicon)), words, text))
    hits = with_conjuncts(list(settled(scanned, words)), words, lexicon)
    return tuple(Mention(words[hit.first].start, words[hit.past - 1].end, hit.concepts) for hit in hits)
