"""Names that a list has pulled apart or run together, which the vocabulary cannot see from the words alone."""

from dataclasses import replace

from model.drafters.grammar.cues import PIECE, is_among, longest_cue, table, word_list
from model.drafters.grammar.roles import Role
from model.drafters.grammar.tokens import Token, Tokens, concepts_of, has, text_of, without
from model.terminology.concept import Concept
from model.terminology.vocabulary import Vocabulary

_JOINERS = (Role.COMMA, Role.OR, Role.AND, Role.SLASH)
_ADJECTIVES = (Role.DETAIL, Role.HEADING, Role.WORD)
_HALVES = (*_ADJECTIVES, Role.THERAPY, Role.NOUN)  # "drug or alcohol abuse"
_KINDS = ("local", "active")  # "active or latent tuberculosis"
_LONGEST_LIST = 40  # tokens


def mend_names(tokens: Tokens, vocabulary: Vocabulary) -> list[Token]:
    kept: list[Token] = []
    for i, token in enumerate(tokens):
        after = tokens[i + 1 : i + _LONGEST_LIST]
        if token.role == Role.CONCEPT:
            whole = _with_head(token, after, vocabulary) or _with_site(token, kept[-3:], vocabulary)
            kept += whole or _unfused(token, kept[-3:], after[:2], vocabulary)
        elif token.role == Role.NOUN and (family := _family(token, kept[-1:], after[:1], vocabulary)):
            kept.append(replace(token, role=Role.CONCEPT, concepts=family))
        elif token.role in _HALVES and (head := _shared_head(after)):
            last = head.split()[-1]
            concepts = vocabulary.named(f"{token.text} {head}") or vocabulary.named(f"{token.text} {last}")
            concepts = concepts or _disease_of(token, last, vocabulary)
            named = Token(Role.CONCEPT, token.source, token.start, token.end, concepts=concepts)
            kept += [named] if concepts else [token, *_borrowed(token, kept, after, vocabulary)]
        elif token.role == Role.DEGREE:
            kept += [token, *_borrowed(token, kept, after, vocabulary)]
        else:
            kept.append(token)
    return kept


def _with_head(name: Token, after: Tokens, vocabulary: Vocabulary) -> Tokens:
    """ "Cataract or refractive surgery" is not met by a cataract, nor "opioid or alcohol abuse" by an opioid."""
    head = _shared_head(after) if has(after[:1], *_JOINERS) else ""
    found = vocabulary.named(f"{name.text} {head.split()[-1]}") if head else ()
    is_other = found and found[0].kind != name.concepts[0].kind and found[0] not in concepts_of(after[:8])
    is_disorder = found and head.startswith("disorder") and has(after[1:2], Role.CONCEPT)
    return [replace(name, concepts=found)] if is_other or is_disorder else []


def _with_site(name: Token, before: Tokens, vocabulary: Vocabulary) -> Tokens:
    """ "Gastric ulcer or bleeding" is not any bleeding. "Kidney disease or cancer" is any cancer."""
    earlier = without(before, *_JOINERS)
    if not (is_among(name, "local findings") and has(before[-1:], *_JOINERS) and has(earlier[-1:], Role.CONCEPT)):
        return []
    site, _, head = earlier[-1].text.lower().rpartition(" ")
    if head.removesuffix("s") not in word_list("local findings") or head == name.text.lower():
        return []
    whole = f"{site} {name.text}"
    for mention in vocabulary.find(whole):
        if site and (mention.start, mention.end) == (0, len(whole)):
            return [replace(name, concepts=mention.concepts)]
    cue, _ = longest_cue(PIECE.findall(site), 0) or (None, 0)
    is_site = cue and cue.value in table("sites.toml")
    return (
        [replace(name, role=Role.DETAIL, value=cue.value, concepts=(), qualifier=cue.qualifier), name]
        if cue and is_site
        else []
    )


def _shared_head(after: Tokens) -> str:
    """The "disease" of "cardiac, renal or liver disease", for each adjective before it."""
    if has(after[:1], Role.NOUN):
        return after[0].text.lower()
    is_joined = False
    for token in after:
        if token.role in _JOINERS or (is_joined and token.role in (Role.OTHER, Role.FILLER)):
            is_joined = True
        elif is_joined and token.role == Role.CONCEPT and " " in token.text:
            return token.text.lower().partition(" ")[2]
        elif is_joined and token.role in (*_ADJECTIVES, Role.CONCEPT):
            is_joined = False
        else:
            return token.text.lower() if token is not after[0] and token.role in (Role.NOUN, Role.CONCEPT) else ""
    return ""


def _borrowed(word: Token, before: Tokens, after: Tokens, vocabulary: Vocabulary) -> Tokens:
    """The "infection" of "chronic or opportunistic infection", for the word before "or"."""
    name = after[1] if has(after[:1], Role.OR) and has(after[1:2], Role.CONCEPT) else None
    if not (name and word.qualifier) or has(without(before[-3:], Role.FILLER, Role.PREPOSITION)[-1:], Role.CONCEPT):
        return []
    last = name.text.rpartition(" ")[2]
    is_fused = len(_unfused(name, [word, after[0]], [], vocabulary)) > 1
    concepts = vocabulary.named(last) if last != name.text and not is_fused else ()
    return (
        [replace(name, start=name.end - len(last), concepts=concepts)]
        if concepts and name.concepts[0].is_a(concepts[0])
        else []
    )


def _family(noun: Token, site: Tokens, after: Tokens, vocabulary: Vocabulary) -> tuple[Concept, ...]:
    """A "shoulder disorder" is a musculoskeletal disease of the shoulder."""
    name = table("sites.toml").get(site[0].value, {}).get("family") if has(site, Role.DETAIL) else None
    is_disease = name and is_among(noun, "diseases") and not has(after, Role.CONCEPT, Role.WORD)
    return (vocabulary[f"diagnosis:{name}"],) if is_disease else ()


def _disease_of(site: Token, head: str, vocabulary: Vocabulary) -> tuple[Concept, ...]:
    name = table("sites.toml").get(site.value, {}).get("disease")
    is_disease = is_among(Token(Role.WORD, head, 0, len(head)), "diseases")
    return (vocabulary[f"diagnosis:{name}"],) if name and is_disease else ()


def _unfused(name: Token, before: Tokens, after: Tokens, vocabulary: Vocabulary) -> Tokens:
    """In "advanced or metastatic breast cancer" the name's first word is one of two degrees."""
    joined = [token for token in before if token.role not in _JOINERS]
    is_kind = has(joined[-1:], Role.DEGREE, Role.DETAIL, Role.ROUTE) or text_of(joined[-1:]).lower() in _KINDS
    follows = has(before[-1:], Role.OR, Role.SLASH) and is_kind
    first, _, rest = name.text.partition(" ")
    is_spread = first.lower() == "metastatic"
    if is_spread and not rest:
        precedes = has(after[:1], *_JOINERS) and has(after[1:], Role.DEGREE, Role.OR)
        is_listed = precedes or (has(before[-1:], *_JOINERS) and has(joined[-1:], Role.DEGREE))
        return [replace(name, role=Role.SPREAD, value="metastatic")] if is_listed else [name]
    if not (follows and rest):
        return [name]
    cut = name.start + len(first)
    head = replace(name, start=cut + 1, concepts=vocabulary.named(rest))
    if is_among(head, "diseases"):
        head = replace(head, role=Role.NOUN, value="disease", concepts=())
    elif not head.concepts:
        return [name]
    if is_spread:
        spread = (vocabulary["diagnosis:metastatic cancer"],)
        return [Token(Role.SPREAD, name.source, name.start, cut, "metastatic", concepts=spread), head]
    cue, _ = longest_cue(PIECE.findall(first.lower()), 0) or (None, 0)
    if cue and cue.role in (Role.DEGREE, Role.DETAIL, Role.ROUTE) and head.concepts:
        return [replace(cue, source=name.source, start=name.start, end=cut), head]
    return [name]
