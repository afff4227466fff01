"""Names that share words across "or", "and" or a comma.

"Type 1 or 2 diabetes" is read as: a shared start ("type"), two conjuncts, and a shared end ("diabetes"). A reading
counts only if both conjuncts then make a name.
"""

from collections.abc import Iterator, Sequence

from model.chart import Kind
from model.terminology.hits import Hit, can_end, is_boundary, is_reversed
from model.terminology.lexicon import Lexicon
from model.terminology.words import Word

_JOINERS = frozenset({"or ", "and ", "nor", ",", "/", "&"})
_LONGEST_LEFT = 4  # words
_LONGEST_RIGHT = 7


def with_conjuncts(hits: Sequence[Hit], words: Sequence[Word], lexicon: Lexicon) -> list[Hit]:
    if not any(word.key in _JOINERS for word in words):
        return list(hits)
    reader = _Reader(hits, words, lexicon)
    for first, past in reader.joints.items():
        reader.read(first, past)
    return sorted(set(reader.covering.values()), key=lambda hit: hit.first)


class _Reader:
    def __init__(self, hits: Sequence[Hit], words: Sequence[Word], lexicon: Lexicon) -> None:
        self.words = words
        self.keys = [word.key for word in words]
        self.phrases = lexicon.phrases
        self.covering = {index: hit for hit in hits for index in range(hit.first, hit.past)}
        self.joints = dict(self._joints())  # from the start of each run of joiners to its end
        self.joint_starts = {past: first for first, past in self.joints.items()}

    def read(self, first: int, past: int) -> None:
        readings = self._readings(first, past)
        if best := max(readings, key=lambda r: (r[1].past - r[0].first, len(r[3]), len(r[2])), default=None):
            left, right, start, end = best
            self._keep(left)
            self._keep(right)
            while not start and (earlier := self._before(left, end)):
                self._keep(left := earlier)
            while not end and (later := self._after(right, start)):
                self._keep(right := later)

    def _joints(self) -> Iterator[tuple[int, int]]:
        first = None
        for index, key in enumerate(self.keys):
            if key in _JOINERS and index not in self.covering:
                first = index if first is None else first
            elif first is not None:
                yield first, index
                first = None

    def _readings(self, joint: int, after: int) -> Iterator[tuple[Hit, Hit, str, str]]:
        for first in range(max(joint - _LONGEST_LEFT, 0), joint):
            if not self.phrases.match(self._key(first, joint)):
                continue
            for start in (self._key(first, split) for split in range(first, joint)):
                for right in self._names_from(after, start):
                    for end in (self._key(split, right.past) for split in range(after + 1, right.past + 1)):
                        left = self._hit(first, joint, end=end) if start or end else None
                        if left and right.concepts != left.concepts and _same_kind(left, right):
                            yield left, right, start, end

    def _names_from(self, first: int, start: str) -> Iterator[Hit]:
        for past in self._ends(first):
            if not self.phrases.match(start + self._key(first, past)):
                return
            if hit := self._hit(first, past, start=start):
                yield hit

    def _before(self, hit: Hit, end: str) -> Hit | None:
        if (joint := self.joint_starts.get(hit.first)) is None:
            return None
        options = (self._hit(first, joint, end=end) for first in range(max(joint - _LONGEST_LEFT, 0), joint))
        return next(filter(None, options), None)

    def _after(self, hit: Hit, start: str) -> Hit | None:
        if (first := self.joints.get(hit.past)) is None:
            return None
        return max(self._names_from(first, start), key=lambda hit: hit.past, default=None)

    def _hit(self, first: int, past: int, *, start: str = "", end: str = "") -> Hit | None:
        """The name that these words make with the borrowed ones, unless it would spoil a name already found."""
        concepts = self.phrases.get(start + self._key(first, past) + end, ())
        if not concepts or not self.keys[first] or is_reversed(self.words, hit := Hit(first, past, concepts)):
            return None
        if not (is_boundary(self.words, first) and can_end(self.words, past)):
            return None
        for old in filter(None, map(self.covering.get, range(first, past))):
            if old.first < first or old.past > past:
                return None
            # In "kidney disease or cancer" the cancer is whole already, and borrows nothing.
            whole = (old.first, old.past) == (first, past) and any(c.kind is Kind.DIAGNOSIS for c in old.concepts)
            if whole and (start or end) and not _is_tissue_type(old):
                return None
        return hit

    def _keep(self, hit: Hit) -> None:
        self.covering.update(dict.fromkeys(range(hit.first, hit.past), hit))

    def _ends(self, first: int) -> range:
        return range(first + 1, min(first + _LONGEST_RIGHT, len(self.keys)) + 1)

    def _key(self, first: int, past: int) -> str:
        return "".join(self.keys[first:past])


def _same_kind(left: Hit, right: Hit) -> bool:
    return any(one.kind is other.kind for one in left.concepts for other in right.concepts)


def _is_tissue_type(hit: Hit) -> bool:
    """A tissue type does want its organ: "squamous cell carcinoma or adenocarcinoma of the esophagus"."""
    return any("histology" in concept.tags for concept in hit.concepts)
