"""Which cues govern each word of a sentence.

The idea is ConText's (Harkema et al. 2009): a cue holds from where it stands until the sentence ends or another
word ends its scope. Here the commas, brackets and clauses in between count as well.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile

from model.reading.notes.cues import Cue, Direction, Effect, Hit, Reach, find_cues
from model.reading.notes.directions import BE, NO_OBJECT, Cued, direction_of
from model.reading.notes.finding import Span
from model.reading.notes.forms import find_items
from model.reading.notes.lead_ins import find_lead_ins
from model.reading.notes.tokens import tokenize, word_set

_LONGEST_LIST = 30  # tokens
_JOINERS = frozenset({",", "and", "-", ":"})
_AUXILIARIES = BE | word_set("has have had also now since then all both subsequently later")
_ORDERS_TO_STOP = word_set("stop discontinue hold")
_CONDITIONS = word_set("if when should unless before prior < > ≤ ≥ below above than parameters")
_EXCLUDING = frozenset(
    {"rule out", "rules out", "ruled out", "r/o", "exclude", "excludes", "excluded", "not rule out", "not exclude"}
)
_UNABLE = word_set("not never nothing neither nor insufficient inadequate unable fails failed")
_CLAUSE_ENDS = word_set(", ; and but so which")
_LONGEST_DENIAL = 8  # words before the verb that it denies
_REASONS = word_set("given because since")
_TAKING = word_set("takes taking took on tolerates tolerated tolerate uses started with")
_SUBJECTS = word_set("he she patient pt we i")
_OTHER_SEX = {"he": "her", "she": "his"}

_ASSERTING = frozenset({Effect.NEGATED, Effect.DOUBTED, Effect.PLANNED, Effect.DECLINED, Effect.ENDED, Effect.ALLERGY})
_PEOPLE = frozenset({Effect.RELATIVE, Effect.OTHER_PERSON})
_PAST_LINKS = _PEOPLE | {Effect.HISTORICAL, Effect.MEDICATION}  # "mother with stroke" is not cut off by "with"
_OF_LISTS = _PEOPLE | {Effect.NEGATED, Effect.NEGATIVE_TEST, Effect.DOUBTED, Effect.HYPOTHETICAL}
_NO_PLAIN_LIST = frozenset({Effect.CLAUSE, Effect.STOP, Effect.INFORMANT})
_ENDED_BY_A_CLAUSE = frozenset(
    {Effect.ALLERGY, Effect.ORDERED, Effect.VACCINE}
)  # of the effects that a section can have


class Scopes:
    """`named` are the spans of names, whose own words are no cues. `frame` is inherited from a heading."""

    def __init__(self, sentence: str, named: Sequence[Span], frame: Cue | None) -> None:
        self._tokens = tokens = tokenize(sentence)
        self._words = words = [token.word for token in tokens]
        self._tabs = (
            {offset for offset, character in enumerate(sentence) if character == "\t"} if "\t" in sentence else ()
        )
        self._named = {index for span in named for index in self._indices(span)}
        self._hits = list(find_cues(words, self._named))
        self._effects_at: list[set[Effect]] = [set() for _ in range(len(words) + 1)]
        for hit in self._hits:
            self._effects_at[hit.first].add(hit.cue.effect)
        self._cued = Cued(words, self._named, self._effects_at)
        self._word = self._cued.word
        self._covered = {index for hit in self._hits for index in range(hit.first + 1, hit.after)}
        self._before: list[dict[Effect, str]] = [{} for _ in words]  # the cues before each word that govern it
        self._after: list[dict[Effect, str]] = [{} for _ in words]
        self._walls: set[int] = set()  # no scope passes from one item of a form to the next
        answers = self._read_form(sentence)
        if frame:
            self._inherit(frame)
        for hit in (*self._hits, *self._question_marks(), *self._minus_signs()):
            if hit.cue.direction and hit.first not in answers:
                self._apply(hit)
        for cue, start in find_lead_ins(sentence):
            self._enumerate(cue, self._indices(Span(start, len(sentence))))

    def over(self, span: Span) -> dict[Effect, str]:
        """The effects that hold for these words, each with its cue."""
        indices = self._indices(span)
        return self._after[indices[-1]] | self._before[indices[0]] if indices else {}

    def following(self, span: Span) -> dict[Effect, str]:
        """Those of them whose cues stand after the words."""
        indices = self._indices(span)
        return self._after[indices[-1]] if indices else {}

    def within(self, span: Span) -> dict[Effect, str]:
        """The same for a phrase, which may hold its own cue: "denies chest pain"."""
        return {e: cue for i in self._indices(span) for e, cue in (self._after[i] | self._before[i]).items()}

    def _indices(self, span: Span) -> range:
        first = bisect_right(self._tokens, span.start, key=lambda token: token.end)
        return range(first, bisect_left(self._tokens, span.end, key=lambda token: token.start))

    def _read_form(self, sentence: str) -> set[int]:
        """Applies each item's answer to its label. Returns the answers' own tokens, which are no cues."""
        answers: set[int] = set()
        for item in find_items(sentence):
            indices = self._indices(item.span)
            for index in indices:
                self._after[index] = {item.answer.effect: item.answer.words}
            self._walls.update((indices.start, indices.stop) if item.answer.effect is not Effect.PSEUDO else ())
            answers.update(index for index in indices[-3:] if self._words[index] in item.answer.words.split())
        return answers

    def _inherit(self, frame: Cue) -> None:
        subject = self._words[1:4] if self._word(0) == "the" else self._words[:3]
        is_told = subject[1:2] == ["has"] and subject[0] in _SUBJECTS and "been" not in subject
        if frame.effect is Effect.HYPOTHETICAL and is_told:
            return  # amid consent text: "The patient has cirrhosis"
        for index in range(len(self._words)):
            effects = self._effects_at[index]
            if frame.effect in _PEOPLE and Effect.PATIENT in effects and index == 0:
                return
            is_clause = Effect.CLAUSE in effects and self._opens_clause(index)
            if frame.effect in _ENDED_BY_A_CLAUSE and is_clause and not self._answers_heading(frame, index):
                return
            self._before[index][frame.effect] = frame.words

    def _answers_heading(self, frame: Cue, index: int) -> bool:
        """A dictated section begins with its subject: "IMMUNIZATIONS: He has had tetanus and influenza"."""
        is_first = Effect.PATIENT in self._effects_at[index] or self._word(index) in _SUBJECTS
        is_first = is_first and self._word(index - 1) in ("", ":")
        return is_first and frame.effect is not Effect.ORDERED and _TAKING.isdisjoint(self._words)

    def _enumerate(self, lead_in: Cue, indices: range) -> None:
        """A list runs on through semicolons, until its bracket closes or a clause with its own subject begins."""
        depth = 0
        for index in indices:
            effects = self._effects_at[index]
            depth += (self._word(index) == "(") - (self._word(index) == ")")
            follows_pause = self._word(index - 1) in (";", "but") and index > indices.start
            if depth < 0 or self._word(index) in _REASONS or (Effect.CLAUSE in effects and follows_pause):
                return
            if self._word(index) in _SUBJECTS and self._opens_clause(index) and index > indices.start:
                return
            self._before[index][lead_in.effect] = lead_in.words

    def _opens_clause(self, index: int) -> bool:
        return index == 0 or self._word(index - 1) in _JOINERS | {";"}

    def _question_marks(self) -> Iterator[Hit]:
        """ "?PE" and "pneumonia?" are doubts."""
        for index, word in enumerate(self._words):
            if word == "?" and not self._after[index]:
                leads = self._word(index + 1).isalpha() and (index == 0 or self._follows_space(index))
                if leads or not self._word(index + 1).isalnum():
                    direction = Direction.FORWARD if leads else Direction.BACKWARD
                    yield Hit(Cue("?", Effect.DOUBTED, direction, Reach.PHRASE), index, index + 1)

    def _minus_signs(self) -> Iterator[Hit]:
        """ "Neuro: -seizures, +headache". A dash is a sign only beside a plus that stands in the same place."""
        signs = [i for i, word in enumerate(self._words) if word in ("+", "-") and self._word(i - 1) in (":", ",", ";")]
        if "+" in map(self._word, signs):
            minus = Cue("-", Effect.NEGATED, Direction.FORWARD, Reach.PHRASE)
            yield from (Hit(minus, index, index + 1) for index in signs if self._words[index] == "-")

    def _follows_space(self, index: int) -> bool:
        return self._tokens[index - 1].end < self._tokens[index].start or not self._word(index - 1).isalnum()

    def _apply(self, hit: Hit) -> None:
        if hit.cue.words in _ORDERS_TO_STOP and not _CONDITIONS.isdisjoint(self._words):
            return  # "Stop metformin if eGFR falls": it is still being taken
        if hit.cue.words == "not indicated" and self._word(hit.first - 1) == "|":
            return  # a cell that was left empty
        if hit.cue.words in _EXCLUDING and self._fails_to_exclude(hit):
            hit = replace(hit, cue=replace(hit.cue, effect=Effect.DOUBTED))
            for effects in self._before[hit.first :]:
                effects.pop(Effect.NEGATED, None)
                effects.pop(Effect.NEGATIVE_TEST, None)
        if self._heads_a_list(hit):
            self._enumerate(hit.cue, range(hit.after, len(self._words)))
            return
        direction = direction_of(hit, self._cued)
        if direction in (Direction.FORWARD, Direction.BOTH):
            for index in self._forward(hit):
                self._before[index][hit.cue.effect] = hit.cue.words
        if direction in (Direction.BACKWARD, Direction.BOTH):
            for index in self._backward(hit):
                self._after[index].setdefault(hit.cue.effect, hit.cue.words)

    def _heads_a_list(self, hit: Hit) -> bool:
        """ "Negative: fever, chills", and "Denies: fever; chills" where semicolons do the work of commas."""
        colon = hit.after + 2 * (self._word(hit.after + 1) in ("of", "for"))  # "no history of:"
        if self._word(colon) != ":" or hit.cue.effect not in _OF_LISTS or ":" in self._words[colon + 1 :]:
            return False
        rest = range(colon + 1, len(self._words))
        is_plain = not any(self._effects_at[index] & _NO_PLAIN_LIST for index in rest if self._words[index] != ";")
        by_semicolons = hit.cue.reach is Reach.LIST and ";" in self._words and "," not in self._words
        return is_plain and (by_semicolons or (hit.first == 0 and hit.cue.effect is Effect.NEGATIVE_TEST))

    def _fails_to_exclude(self, hit: Hit) -> bool:
        """Whatever denies a ruling-out leaves a doubt: "does not allow us to rule out", "nothing here excludes"."""
        clause = list(takewhile(lambda word: word not in _CLAUSE_ENDS, reversed(self._words[: hit.first])))
        return hit.cue.effect is Effect.DOUBTED or not _UNABLE.isdisjoint(clause[:_LONGEST_DENIAL])

    def _forward(self, hit: Hit) -> Iterator[int]:
        if hit.cue.reach is Reach.WORD:
            yield from range(hit.after, min(hit.after + 1, len(self._words)))
            return
        effect, depth, interrupted = hit.cue.effect, 0, False
        hit = self._narrowed(hit)
        for index in range(hit.after, len(self._words)):
            word = self._words[index]
            depth += (word == "(") - (word == ")")
            if depth < 0 or index in self._walls or (depth == 0 and self._ends_scope(hit, index)):
                return
            if word in (",", "or", "nor"):
                interrupted = False
            elif self._is_link(hit, index) and effect not in _PAST_LINKS:
                interrupted = hit.cue.reach is not Reach.LIST or effect is not Effect.HYPOTHETICAL
            if not interrupted:
                yield index

    def _is_link(self, hit: Hit, index: int) -> bool:
        """Straight after its cue, a lone preposition leads to the cue's object: "not for surgery"."""
        return Effect.LINK in self._effects_at[index] and (index > hit.after or index + 1 in self._covered)

    def _narrowed(self, hit: Hit) -> Hit:
        """Within a list of what the patient has, a denial is one item: "history of CAD, no stents, diabetes"."""
        listed = Effect.HISTORICAL in self._before[hit.first] and self._word(hit.first - 1) == ","
        if listed and hit.cue.words == "no":
            return replace(hit, cue=replace(hit.cue, reach=Reach.PHRASE))
        return hit

    def _ends_scope(self, hit: Hit, index: int) -> bool:
        effects, word, previous = self._effects_at[index], self._words[index], self._words[index - 1]
        if index == hit.after or index in self._covered:
            return word == ";" or (word in (",", "but") and hit.cue.effect not in _PEOPLE)
        if hit.cue.effect is Effect.OTHER_PERSON and (word == "but" or (previous, word) == (",", "no")):
            return True
        if hit.cue.effect in _PEOPLE:
            # In "her husband has cancer and he is frail", "he" cannot be the patient.
            may_be_patient = word in _OTHER_SEX and self._word(hit.first - 1) != _OTHER_SEX[word]
            return word == ";" or Effect.PATIENT in effects or (may_be_patient and previous in (",", "and", "but"))
        if word == "|" or self._tokens[index - 1].end in self._tabs:
            return True  # the next cell
        if Effect.STOP in effects or (word == "to" and hit.cue.words.endswith(" from")):
            return True
        if hit.cue.effect is Effect.HISTORICAL and Effect.PATIENT in effects:
            return True  # "with a history of gout comes in with fever"
        if word == ":":  # "no distress, Heart: murmur"
            return index > hit.after + 2 and hit.cue.reach is not Reach.LIST
        if word == ",":
            return (hit.cue.reach is Reach.PHRASE and not self._list_goes_on(index)) or self._labels(index + 1)
        if previous not in _JOINERS or index == hit.after + 1:
            return False
        if previous == "and" and hit.cue.effect is Effect.NEGATED and hit.cue.reach is Reach.PHRASE:
            return True  # "not diabetic and hypertensive" would have been written with "or"
        if Effect.CLAUSE in effects:
            return True
        turns = Effect.QUALIFIER in effects or (hit.cue.effect in _ASSERTING and not effects.isdisjoint(_ASSERTING))
        return turns and hit.cue.effect in _ASSERTING and not self._list_goes_on(index)

    def _labels(self, index: int) -> bool:
        return ":" in self._words[index + 1 : index + 3]

    def _list_goes_on(self, start: int) -> bool:
        """Whether "or" closes the list, before anything else begins."""
        for index in range(start + 1, min(start + _LONGEST_LIST, len(self._words))):
            effects = self._effects_at[index]
            if self._words[index] in ("or", "nor"):
                return True
            if effects & {Effect.STOP, Effect.NEGATED} or (Effect.CLAUSE in effects and self._opens_clause(index)):
                return False
        return False

    def _backward(self, hit: Hit) -> Iterator[int]:
        last = hit.first - 1
        while self._word(last) in _AUXILIARIES or self._word(last) in ("(", ",", "-", ":", "which"):
            if self._word(last) == "," and (hit.cue.reach is Reach.WORD or self._has_subject_after(hit)):
                return
            last -= 1
        if hit.cue.reach is Reach.WORD:
            if last >= 0 and (last == hit.first - 1 or hit.cue.effect is Effect.NEGATED):
                yield last
            return
        # "HIV, HBV and HCV were negative" is about all three; "gout and pneumonia (resolved)" is about one.
        skipped = self._words[last + 1 : hit.first]
        plural = not {"are", "were", "have", "all", "both"}.isdisjoint(skipped) or hit.cue.words.endswith("ies")
        plural = plural or hit.cue.effect in _PEOPLE
        yield from self._subject(hit, last, plural=plural)

    def _subject(self, hit: Hit, last: int, *, plural: bool) -> list[int]:
        subject: list[int] = []
        depth = 0
        for index in range(last, -1, -1):
            word, effects = self._words[index], self._effects_at[index]
            depth += (word == ")") - (word == "(")
            if depth < 0 or index + 1 in self._walls:
                break
            if depth == 0 and index not in self._named:
                ends = word in _AUXILIARIES if plural else word in (",", "and")
                if ends or word in (":", "with") or Effect.STOP in effects:
                    break
                if Effect.LINK in effects and hit.cue.effect in _ASSERTING:
                    if word != "for":
                        break
                    subject.clear()  # "warfarin for atrial fibrillation was stopped"
            subject.append(index)
        return subject

    def _has_subject_after(self, hit: Hit) -> bool:
        """ "Fever, likely viral" is not about the fever, as "pneumonia, resolved" is about the pneumonia."""
        return self._word(hit.after).isalpha() and self._word(hit.after) not in NO_OBJECT
